-- The part of PostgreSQL 15's catalog that drivers and psql read, in DuckDB's SQL.
-- mirror.py fills the schema `own`. Its columns start with an underscore, so that none hides a
-- column that a query passes to a macro. `sql_standard` stands for information_schema.

CREATE SCHEMA own;
CREATE TABLE own.session (_user TEXT, _database TEXT, _schema TEXT, _process INT);
CREATE TABLE own.settings (_name TEXT, _value TEXT);
CREATE TABLE own.types (
    _name TEXT, _oid BIGINT, _array BIGINT, _size SMALLINT, _title TEXT, _category TEXT,
    _element BIGINT);
CREATE TABLE own.schemas (_oid BIGINT, _name TEXT, _comment TEXT);
CREATE TABLE own.relations (
    _oid BIGINT, _schema BIGINT, _name TEXT, _is_view BOOL, _comment TEXT, _text TEXT);
CREATE TABLE own.attributes (
    _relation BIGINT, _number SMALLINT, _name TEXT, _type BIGINT, _modifier INT, _comment TEXT);

CREATE VIEW pg_namespace AS
SELECT _oid AS oid, _name AS nspname, 10 AS nspowner, NULL::TEXT[] AS nspacl
FROM (SELECT _oid, _name FROM own.schemas UNION ALL VALUES (11, 'pg_catalog'));

CREATE VIEW pg_class AS
SELECT _oid AS oid, _name AS relname, _schema AS relnamespace, if(_is_view, 'v', 'r') AS relkind,
    10 AS relowner, 0 AS relam, 0 AS reltype, 0 AS reloftype, 0 AS reltablespace,
    0 AS reltoastrelid, 0 AS relpages, -1 AS reltuples, 0::SMALLINT AS relchecks,
    false AS relhasindex, _is_view AS relhasrules, false AS relhastriggers,
    false AS relhassubclass, false AS relrowsecurity, false AS relforcerowsecurity,
    false AS relispartition, 'p' AS relpersistence, 'd' AS relreplident, NULL::TEXT[] AS relacl,
    NULL::TEXT[] AS reloptions, NULL::TEXT AS relpartbound
FROM own.relations;

-- As in Spark, NOT NULL is not enforced, so no column claims it.
CREATE VIEW pg_attribute AS
SELECT _relation AS attrelid, a._name AS attname, _type AS atttypid, _number AS attnum,
    _size AS attlen, _modifier AS atttypmod, false AS attnotnull, false AS atthasdef,
    false AS attisdropped, '' AS attidentity, '' AS attgenerated, 0 AS attcollation,
    (_element <> 0)::INT AS attndims, 'p' AS attstorage, '' AS attcompression,
    -1 AS attstattarget, NULL::TEXT[] AS attacl, NULL::TEXT[] AS attoptions
FROM own.attributes a JOIN own.types t ON _type = t._oid;

CREATE VIEW pg_type AS
SELECT _oid AS oid, _name AS typname, 11 AS typnamespace, 10 AS typowner, _size AS typlen,
    'b' AS typtype, _category AS typcategory, ',' AS typdelim, 0 AS typrelid, _element AS typelem,
    _array AS typarray, 0 AS typbasetype, -1 AS typtypmod, false AS typnotnull, 0 AS typndims,
    0 AS typcollation, NULL::TEXT AS typdefault,
    if(_element = 0, _name || 'in', 'array_in') AS typinput,
    CASE WHEN _element <> 0 THEN 'array_recv'
        WHEN _category IN ('D', 'T') OR _name IN ('numeric', 'uuid', 'json', 'jsonb')
        THEN _name || '_recv' ELSE _name || 'recv' END AS typreceive,
    _name || 'send' AS typsend
FROM own.types;

CREATE VIEW pg_description AS
SELECT * FROM (
    SELECT _oid AS objoid, 1259 AS classoid, 0 AS objsubid, _comment AS description
    FROM own.relations
    UNION ALL SELECT _relation, 1259, _number, _comment FROM own.attributes
    UNION ALL SELECT _oid, 2615, 0, _comment FROM own.schemas)
WHERE description IS NOT NULL;

CREATE VIEW pg_database AS
SELECT 1 AS oid, _database AS datname, 10 AS datdba, 6 AS encoding, 'C' AS datcollate,
    'C' AS datctype, 'c' AS datlocprovider, NULL::TEXT AS daticulocale, false AS datistemplate,
    true AS datallowconn, 0 AS dattablespace, NULL::TEXT[] AS datacl
FROM own.session;

CREATE VIEW pg_roles AS
SELECT 10 AS oid, _user AS rolname, false AS rolsuper, true AS rolinherit, false AS rolcreaterole,
    true AS rolcreatedb, true AS rolcanlogin, false AS rolreplication, false AS rolbypassrls,
    -1 AS rolconnlimit, NULL::TEXT AS rolvaliduntil
FROM own.session;

CREATE VIEW pg_user AS SELECT rolname AS usename, oid AS usesysid, false AS usesuper FROM pg_roles;
CREATE VIEW pg_settings AS SELECT _name AS name, _value AS setting FROM own.settings;

CREATE VIEW own.named AS
SELECT r.*, s._name AS _schema_name, _user, _database
FROM own.relations r JOIN own.schemas s ON r._schema = s._oid, own.session;

CREATE VIEW pg_tables AS
SELECT _schema_name AS schemaname, _name AS tablename, _user AS tableowner
FROM own.named WHERE NOT _is_view;

CREATE VIEW pg_views AS
SELECT _schema_name AS schemaname, _name AS viewname, _user AS viewowner, _text AS definition
FROM own.named WHERE _is_view;

-- Spark has none of these.
CREATE TABLE pg_am (oid INT, amname TEXT);
CREATE TABLE pg_attrdef (oid INT, adrelid INT, adnum INT, adbin TEXT);
CREATE TABLE pg_auth_members (roleid INT, member INT);
CREATE TABLE pg_collation (oid INT, collname TEXT, collnamespace INT);
CREATE TABLE pg_constraint (
    oid INT, conname TEXT, connamespace INT, contype TEXT, conrelid INT, contypid INT,
    conindid INT, conparentid INT, confrelid INT, conkey INT[], confkey INT[], confupdtype TEXT,
    confdeltype TEXT, condeferrable BOOL, condeferred BOOL);
CREATE TABLE pg_cursors (name TEXT);
CREATE TABLE pg_depend (classid INT, objid INT, refclassid INT, refobjid INT, deptype TEXT);
CREATE TABLE pg_enum (oid INT, enumtypid INT, enumsortorder INT, enumlabel TEXT);
CREATE TABLE pg_extension (oid INT, extname TEXT, extnamespace INT, extversion TEXT);
CREATE TABLE pg_index (
    indexrelid INT, indrelid INT, indnatts INT, indnkeyatts INT, indisunique BOOL,
    indisprimary BOOL, indisclustered BOOL, indisvalid BOOL, indkey INT[], indoption INT[],
    indclass INT[], indcollation INT[], indnullsnotdistinct BOOL, indexprs TEXT, indpred TEXT);
CREATE TABLE pg_opclass (oid INT, opcname TEXT, opcdefault BOOL);
CREATE TABLE pg_inherits (inhrelid INT, inhparent INT, inhseqno INT, inhdetachpending BOOL);
CREATE TABLE pg_matviews (schemaname TEXT, matviewname TEXT);
CREATE TABLE pg_policy (
    polname TEXT, polrelid INT, polcmd TEXT, polpermissive BOOL, polroles INT[], polqual TEXT,
    polwithcheck TEXT);
CREATE TABLE pg_proc (
    oid INT, proname TEXT, pronamespace INT, prokind TEXT, proretset BOOL, prorettype INT,
    pronargs INT, proargtypes INT[], proallargtypes INT[], proargmodes TEXT[], proargnames TEXT[]);
CREATE TABLE pg_publication (oid INT, pubname TEXT, puballtables BOOL);
CREATE TABLE pg_publication_namespace (pnpubid INT, pnnspid INT);
CREATE TABLE pg_publication_rel (prpubid INT, prrelid INT, prqual TEXT, prattrs INT[]);
CREATE TABLE pg_range (rngtypid INT, rngsubtype INT, rngmultitypid INT);
CREATE TABLE pg_rewrite (oid INT, rulename TEXT, ev_class INT);
CREATE TABLE pg_sequence (
    seqrelid INT, seqstart INT, seqincrement INT, seqmin INT, seqmax INT, seqcache INT,
    seqcycle BOOL);
CREATE TABLE pg_statistic_ext (
    oid INT, stxrelid INT, stxname TEXT, stxnamespace INT, stxstattarget INT, stxkind TEXT[]);
CREATE TABLE pg_tablespace (oid INT, spcname TEXT);

CREATE MACRO array_lower(items, dimension) AS if(len(items) > 0, 1, NULL);
CREATE MACRO array_upper(items, dimension) AS nullif(len(items), 0);
CREATE MACRO current_setting(wanted) AS
    (SELECT _value FROM own.settings WHERE lower(_name) = lower(wanted));
CREATE MACRO version() AS 'PostgreSQL ' || current_setting('server_version');
CREATE MACRO pg_backend_pid() AS (SELECT _process FROM own.session);
CREATE MACRO pg_get_userbyid(owner) AS (SELECT _user FROM own.session);
CREATE MACRO pg_table_is_visible(wanted) AS wanted IN
    (SELECT _oid FROM own.named WHERE _schema_name IN ('pg_temp_1', (SELECT _schema FROM own.session)));
CREATE MACRO regclass_name(wanted) AS (SELECT _name FROM own.relations WHERE _oid = wanted);
CREATE MACRO regtype_name(wanted) AS (SELECT _title FROM own.types WHERE _oid = wanted);
CREATE MACRO to_regtype(wanted) AS (SELECT _oid FROM own.types WHERE wanted IN (_name, _title));
CREATE MACRO format_type(wanted, modifier) AS regtype_name(wanted) || CASE
    WHEN coalesce(modifier, -1) < 0 THEN ''
    WHEN wanted = 1700 THEN '(' || (modifier - 4) // 65536 || ',' || (modifier - 4) % 65536 || ')'
    ELSE '(' || (modifier - 4) || ')' END;
CREATE MACRO pg_get_viewdef(wanted, pretty := false) AS
    (SELECT _text FROM own.relations WHERE _oid = wanted);
CREATE MACRO obj_description(wanted, kind := '') AS
    (SELECT description FROM pg_description WHERE objoid = wanted AND objsubid = 0);
CREATE MACRO col_description(wanted, place) AS
    (SELECT _comment FROM own.attributes WHERE _relation = wanted AND _number = place);
-- The words that are keywords to Spark and not to the SQL standard, where a name would be.
CREATE MACRO pg_get_keywords() AS TABLE SELECT unnest(['anti', 'minus', 'semi']) AS word;
CREATE MACRO getdatabaseencoding() AS 'UTF8';
CREATE MACRO pg_encoding_to_char(code) AS 'UTF8';
CREATE MACRO has_table_privilege(wanted, privilege) AS true;
CREATE MACRO pg_advisory_unlock_all() AS '';
CREATE MACRO set_config(wanted, new, is_local) AS
    if(current_setting(wanted) = new, new, error('Use SET to change a parameter.'));
CREATE MACRO pg_get_serial_sequence(relation, place) AS NULL;
CREATE MACRO pg_collation_is_visible(wanted) AS true;
CREATE MACRO pg_is_in_recovery() AS false;
CREATE MACRO pg_function_is_visible(wanted) AS true;
CREATE MACRO pg_type_is_visible(wanted) AS true;
CREATE MACRO pg_relation_is_publishable(wanted) AS false;
CREATE MACRO pg_get_expr(tree, relation, pretty := false) AS NULL::TEXT;
CREATE MACRO pg_get_constraintdef(wanted, pretty := false) AS NULL::TEXT;
CREATE MACRO pg_get_function_arguments(wanted) AS NULL::TEXT;
CREATE MACRO pg_get_function_result(wanted) AS NULL::TEXT;
CREATE MACRO pg_get_indexdef(wanted, place := 0, pretty := false) AS NULL::TEXT;
CREATE MACRO pg_get_ruledef(wanted, pretty := false) AS NULL::TEXT;
CREATE MACRO pg_get_statisticsobjdef_columns(wanted) AS NULL::TEXT;
CREATE MACRO pg_table_size(wanted) AS NULL::BIGINT;
CREATE MACRO pg_size_pretty(size) AS size || ' bytes';

CREATE SCHEMA sql_standard;
-- Only the keys of indexes are expanded, and there are none.
CREATE MACRO sql_standard._pg_expandarray(items) AS {'x': items[1], 'n': 1};

CREATE VIEW sql_standard.schemata AS
SELECT _database AS catalog_name, _name AS schema_name, _user AS schema_owner
FROM own.schemas, own.session;

CREATE VIEW sql_standard.tables AS
SELECT _database AS table_catalog, _schema_name AS table_schema, _name AS table_name,
    if(_is_view, 'VIEW', 'BASE TABLE') AS table_type,
    if(_is_view, 'NO', 'YES') AS is_insertable_into
FROM own.named;

CREATE VIEW sql_standard.views AS
SELECT _database AS table_catalog, _schema_name AS table_schema, _name AS table_name,
    _text AS view_definition
FROM own.named WHERE _is_view;

CREATE VIEW sql_standard.columns AS
SELECT _database AS table_catalog, _schema_name AS table_schema, r._name AS table_name,
    a._name AS column_name, _number::INT AS ordinal_position, NULL::TEXT AS column_default,
    'YES' AS is_nullable, if(_element = 0, _title, 'ARRAY') AS data_type,
    if(_category = 'S' AND _modifier > 0, _modifier - 4, NULL) AS character_maximum_length,
    CASE t._name WHEN 'numeric' THEN (_modifier - 4) // 65536 WHEN 'float4' THEN 24
        WHEN 'float8' THEN 53 ELSE if(_category = 'N', 8 * _size, NULL) END AS numeric_precision,
    CASE WHEN t._name = 'numeric' THEN (_modifier - 4) % 65536
        WHEN t._name LIKE 'int_' THEN 0 END AS numeric_scale,
    if(_category IN ('D', 'T'), if(t._name = 'date', 0, 6), NULL) AS datetime_precision,
    'pg_catalog' AS udt_schema, t._name AS udt_name, 'NO' AS is_identity, 'NEVER' AS is_generated
FROM own.attributes a JOIN own.named r ON _relation = r._oid JOIN own.types t ON _type = t._oid;

CREATE TABLE sql_standard.table_constraints (
    constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT, table_catalog TEXT,
    table_schema TEXT, table_name TEXT, constraint_type TEXT);
CREATE TABLE sql_standard.key_column_usage (
    constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT, table_catalog TEXT,
    table_schema TEXT, table_name TEXT, column_name TEXT, ordinal_position INT);
CREATE TABLE sql_standard.referential_constraints (
    constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT,
    unique_constraint_catalog TEXT, unique_constraint_schema TEXT, unique_constraint_name TEXT);
