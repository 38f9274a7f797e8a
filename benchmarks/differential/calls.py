"""The calls to try, by function.

A pattern is a list of arguments, or with `$f` for the name, a whole expression. `a|b` stands for
each of those columns in turn, and a word of `CLASSES` for each of its columns.
"""

CLASSES = {
    "WHOLE": "i8|i16|i32|i64",
    "NUMBER": "i8|i16|i32|i64|f32|f64|dec|wide|digits",
    "MOMENT": "d|ts|ntz|stamp",
    "ARRAY": "ints|doubles|strings|lists|pairs",
    "ANY": "i8|i64|f32|f64|dec|wide|flag|s|b|d|ts|ntz|dt|ym|ints|doubles|rec",
}
SAME = [f"{x}, {x}_2" for x in ("i32", "f64", "dec", "s", "b", "flag", "ts", "dt", "ints", "rec")]
MIXED = ["i64, f32|dec|digits", "dec, wide|f64|digits", "d, ts|stamp", "ts, ntz", "flag, truth|n"]
NUMBERS = [f"{x}, {x}_2" for x in ("i8", "i16", "i32", "i64", "f32", "f64", "dec", "wide")]
NUMBERS += ["i32, i64|f32|dec|digits", "dec, wide|f64|digits"]
SHIFTS = ["d|ts|ntz, dt|ym", "d, n", "dt, dt_2", "ym, ym_2", "stamp, dt"]
SCALINGS = ["dt|ym, n|f64|dec"]
SETS = ["ints, ints_2|doubles", "doubles, doubles_2", "strings, strings_2", "pairs, pairs_2"]
SEARCHES = ["ints, n|i64|f64", "doubles, f64", "strings, part", "pairs, rec", "lists, ints"]
KEY = "'0123456789abcdef'"
CALENDAR = "make_interval(n, n_2, 0, n, 0, 0, dec)"


def infix(*patterns: str) -> list[str]:
    return [pattern.replace(", ", " $f ", 1) for pattern in patterns]


SCALARS = {
    # Operators
    "+": [*infix(*NUMBERS, *SHIFTS), f"{CALENDAR} + make_interval(i32)", f"d|ts + {CALENDAR}"],
    "-": [*infix(*NUMBERS, *SHIFTS, "d|ts|ntz, d_2|ts_2"), f"{CALENDAR} - make_interval(i32)"],
    "* /": [*infix(*NUMBERS, *SCALINGS), f"{CALENDAR} $f n|f64"],
    "% div": infix(*NUMBERS, "dt, dt_2"),
    "& | ^": infix("i8|i32, i8_2|i64"),
    "<< >> >>>": infix("i32|i64, n"),
    "= <=> <": infix(*SAME, *MIXED),
    "== <= > >=": infix("f64, f64_2", "s, s_2", "ints, ints_2"),
    "and or": infix("flag, flag_2|truth"),
    "not !": ["$f flag|truth"],
    "~": ["~ WHOLE"],
    "||": infix("s, s_2|i32|b", "ints, ints_2"),
    "in": ["i32|f64|dec|digits IN (n, 1, 2.5)", "s IN (part, 'a')", "d IN (ts, stamp)"],
    "between": ["i32|f64|digits BETWEEN n AND dec"],
    "case when": ["CASE WHEN flag THEN i32 WHEN flag_2 THEN f32|dec|digits END"],
    # Casts
    "tinyint smallint int bigint float double decimal": ["i64|f32|f64|dec|wide|digits|flag|ts|dt"],
    "boolean": ["i32|f64|dec|truth|ts"],
    "string": ["ANY", "m|pairs|lists"],
    "binary": ["s|i32"],
    "date": ["MOMENT"],
    "timestamp": ["MOMENT", "i32|i64|f64|dec|flag"],
    # Conditions
    "coalesce nvl nullif equal_null greatest least": SAME + MIXED,
    "ifnull nanvl": ["f32|f64|i32, f32_2|dec"],
    "nvl2 if": ["flag, i32|s|ints, i32_2", "flag, d, ts"],
    "isnull isnotnull typeof": ["f64|s|ints|rec|m|dt"],
    "isnan nullifzero zeroifnull": ["NUMBER"],
    "assert_true": ["flag", "n < 60, s"],
    "raise_error": ["s"],
    # Numbers
    "try_add try_subtract": NUMBERS + SHIFTS,
    "try_multiply try_divide": NUMBERS + SCALINGS,
    "mod pmod try_mod": NUMBERS,
    "abs negative positive sign": ["NUMBER", "dt|ym", CALENDAR],
    "sqrt ln signum rint": ["NUMBER"],
    "cbrt exp expm1 sin cos tan cot sec csc asin acos atan sinh cosh tanh": ["f64|i64"],
    "asinh acosh atanh degrees radians log log2 log10 log1p": ["f64|i64"],
    "pow power atan2 hypot log": ["f64|n, f64_2|n_2", "f64, 2", "2, f64"],
    "round bround ceil floor": ["NUMBER", "NUMBER, 1", "NUMBER, -1", "f64|wide, 12"],
    "ceiling": ["f64|dec", "dec, 1"],
    "factorial bin hex chr char": ["n|i64|f64|dec|digits"],
    "conv": ["digits|coded|i64, 16, 2", "digits, 10, -16", "digits, n, n_2"],
    "width_bucket": ["f64|dec, n, f64_2, n_2", "f64, 0, 50, 5", "dt, dt_2, INTERVAL 9 DAY, n"],
    "pi e": [""],
    "shiftleft shiftright shiftrightunsigned bit_get getbit": ["WHOLE, n", "i32, 2"],
    "bit_count": ["WHOLE", "flag"],
    "bitmap_bit_position bitmap_bucket_number": ["i32|i64"],
    "bitmap_count": ["b"],
    "rand randn random": ["7"],
    "uniform": [
        "0, 10, 7",
        "-5L, 2.5D, 7",
        "1Y, 100S, 7",
        "0.5, 10.25, 7",
        "1F, 2F, 7",
        "NULL, 1, 7",
    ],
    "randstr": ["5, 7", "0, 7", "40S, -1L", "-1, 1", "NULL, 1", "n, 1"],
    "uuid": ["7", "length($f())"],
    "shuffle": ["ints|strings, 7", "sort_array($f(ints))"],
    # Strings
    "upper lower initcap length octet_length reverse trim ascii base64 soundex": ["s|b|f64|d"],
    "ucase lcase len char_length character_length bit_length ltrim rtrim btrim": ["s|b"],
    "quote mask url_encode hex sentences to_base32": ["s|b"],
    "is_valid_utf8 make_valid_utf8 validate_utf8 try_validate_utf8": ["s|b"],
    "trim ltrim rtrim btrim contains startswith endswith instr locate position": [
        "s, part",
        "part, s",
    ],
    "contains startswith endswith concat": ["b, b_2", "s, i32"],
    "find_in_set replace levenshtein jaro_winkler_similarity": ["s, s_2|part", "part, s"],
    "levenshtein locate position instr": ["s, part, n", "part, s, n", "s, 'a', 2"],
    "instr": ["s, part, n, n_2", "s, 'a', -1, 2", "s, 'aa', 1, 2"],
    "replace translate": ["s, part, part_2", "s, 'aac😀', 'xy'"],
    "substring substr left right": ["s|b, n|i32", "s, 2"],
    "substring substr": ["s|b, n|i32, n_2|i32_2", "s, 2, 3", "s, -2, 3"],
    "lpad rpad": ["s|b, n", "s, n, part", "b, n, b_2", "s, 5, '*'"],
    "repeat": ["s, n", "s, 2"],
    "space": ["n"],
    "overlay": ["s, part, n", "s, part, n, n_2", "b, b_2, n", "s, part, 2, 1"],
    "substring_index split_part": ["s, part, n", "s, ' ', 2", "s, ',', -1"],
    "concat": ["s, s_2, f64, d", "ints, doubles", "strings, strings_2"],
    "concat_ws": ["part, s, strings, i32", "'-', s, s_2", "'-', ints|b"],
    "elt": ["n, s, i32, d", "n, b, b_2, b"],
    "mask": ["s, 'Q', NULL, 'd', '*'"],
    "luhn_check": ["digits|i64"],
    "unhex unbase64 from_base32 to_binary try_to_binary": ["coded"],
    "to_binary try_to_binary": ["coded, 'base64'", "s, 'utf-8'"],
    "encode": ["s, 'UTF-8'", "s, 'UTF-16'", "s, 'ISO-8859-1'", "s, 'utf-32'"],
    "decode": ["b, 'UTF-8'", "b, 'UTF-16LE'", "b, 'US-ASCII'", "n, 1, s, n_2, 'x', 'y'"],
    "format_number": ["NUMBER, 2", "f64, n", "f64|dec, '#,##0.0#'"],
    "format_string printf": [
        "'%s|%5s', s|f64|dec|flag|d, n",
        "'%05d %<x', i8|i64",
        "'%.2f', f32|f64|dec",
        "'%e %<g', f64",
    ],
    "to_char to_varchar": [
        "dec|i32|f64, 'S999,990.00'",
        "dec, '$99.9MI'",
        "MOMENT, 'yyyy'",
        "b, 'hex'",
    ],
    "to_number try_to_number": ["digits, 'S999'", "digits, '00.9'"],
    "sentences": ["url|json|stamp", "s, 'en', 'US'", "s, 'en'"],
    "collation": ["s|n", "s COLLATE utf8_lcase"],
    "collate": [
        "$f(s, 'UTF8_LCASE') < upper(s_2)",
        "s $f UTF8_LCASE IN (upper(s), 'A')",
        "contains(s $f UTF8_LCASE, 'I')",
        "s $f UTF8_BINARY_RTRIM = ''",
    ],
    "like ilike": ["s, wild", "s, '%b%'", "s, wild, '!'"],
    "rlike regexp regexp_like regexp_count regexp_substr regexp_instr split": [
        "s, regex",
        "s, '[a ]'",
    ],
    "regexp_extract regexp_extract_all": ["s, regex", "s, regex, n", "s, '(.)(b)?', 2"],
    "regexp_replace": ["s, regex, '<$1>'", "s, '[^a]', part", "s, 'a', 'b', 2"],
    "split": ["s, regex, n", "s, ''", "s, ',', 2"],
    "parse_url try_parse_url": ["url, 'HOST'", "url, 'PATH'", "url, 'QUERY', 'y'"],
    "url_decode try_url_decode": ["url"],
    "xpath": ["xml, 'r/v/text()'", "xml, '//@n'", "xml, 'r/v'", "xml, 'count(r)'", "xml, s"],
    "xpath_string": ["xml, 'r/w'", "xml, 'sum(r/v)'", "xml, 'r/v[2]'", "xml, ''", "xml, 'r['"],
    "xpath_boolean xpath_short xpath_int xpath_long xpath_float xpath_double xpath_number": [
        "xml, 'r/v'",
        "xml, 'r/@n > 1'",
    ],
    # Hashes and ciphers
    "hash xxhash64": ["ANY", "i16, i32, s, strings, pairs"],
    "md5 sha sha1 crc32": ["s|b"],
    "hmac": ["s|b, s_2", "s, b, 'sha-1'", "s, b, 'SHA512'", "s, b, part"],
    "sha2": ["s|b, 256", "s, 512", "s, n"],
    "aes_encrypt": [
        f"s|b, {KEY}, 'ECB'",
        f"s, {KEY}, 'cbc', 'PKCS', binary({KEY})",
        "s, s_2, 'ECB'",
    ]
    + [f"s, {KEY}, 'GCM', 'DEFAULT', binary('0123456789ab'), s_2", f"length($f(s, {KEY}))"]
    + [f"s, {KEY}, {rest}" for rest in ("'x'", "'GCM', 'PKCS'", "'CBC', 'PKCS', X'01'")]
    + [f"s, {KEY}, 'ECB', 'PKCS', {rest}" for rest in ("b", "X'', 'a'")],
    "aes_decrypt try_aes_decrypt": [f"b, {KEY}", f"b, {KEY}, 'ECB'", f"b, {KEY}, 'CBC'", "b, s"]
    + [f"aes_encrypt(s, {KEY}, '{mode}'), {KEY}, '{mode}'" for mode in ("GCM", "CBC", "ECB")],
    # Dates and times
    "year quarter month day dayofmonth dayofweek dayofyear weekday weekofyear": ["MOMENT"],
    "hour minute second dayname monthname last_day unix_date unix_seconds": ["MOMENT"],
    "unix_millis unix_micros": ["ts"],
    "to_date try_to_date to_timestamp try_to_timestamp to_timestamp_ltz to_timestamp_ntz": [
        "MOMENT",
        "i32",
        "stamp|ts, 'yyyy-MM-dd HH:mm:ss'",
    ],
    "unix_timestamp to_unix_timestamp": ["MOMENT", "stamp, layout", "stamp, 'yyyy-MM-dd HH:mm:ss'"],
    "date_format": ["MOMENT, layout", "MOMENT, 'yyyy-MM-dd HH:mm:ss.SSS'"],
    "from_unixtime": ["i32|i64|dec|digits", "i32, layout", "i32, 'yyyy'"],
    "timestamp_seconds": ["NUMBER"],
    "timestamp_millis timestamp_micros date_from_unix_date": ["i16|i32|i64"],
    "date_add dateadd date_sub add_months": ["MOMENT, n", "d, i16|i64|digits", "d, 1"],
    "datediff date_diff months_between": ["MOMENT, d_2|ts_2"],
    "months_between": ["ts, ts_2, flag", "ts, d, false"],
    "next_day": ["d|ts, wday", "d, 'Mon'"],
    "trunc": ["MOMENT, unit", "d, 'MM'"],
    "date_trunc": ["unit, MOMENT", "'hour', ts"],
    "extract": [
        f"$f({field} FROM d|ts|dt|ym)" for field in ("year", "week", "doy", "hour", "second")
    ],
    "date_part datepart": ["'month', ntz|ym|stamp", f"'days', {CALENDAR}", f"'s', {CALENDAR}"],
    "timestampadd": [f"{unit}, n, ts|ntz|d" for unit in ("MONTH", "DAY", "HOUR")],
    "timestampdiff": [f"{unit}, ts|ntz|d, ts_2|ntz_2" for unit in ("MONTH", "DAY", "HOUR")],
    "from_utc_timestamp to_utc_timestamp": ["MOMENT, tz", "ts, 'America/New_York'"],
    "convert_timezone": ["tz, ntz|ts", "tz, tz_2, ntz"],
    "make_date": ["2000 + n, n_2, n + 25", "i16, n, n_2"],
    "make_timestamp make_timestamp_ltz try_make_timestamp try_make_timestamp_ltz": [
        "2000 + n, n_2, 10, n, n_2, abs(dec) % 61, tz",
        "i16, n, n, n, n, n_2",
    ],
    "make_timestamp_ntz try_make_timestamp_ntz": ["i16, n, n, n, n, n_2"],
    "make_interval try_make_interval": ["i32", "n, i32, n_2, i32_2, n, n, dec"],
    "make_dt_interval": ["i32", "n, i32, n_2, dec"],
    "make_ym_interval": ["i32", "n, i32"],
    "time_bucket": [
        f"INTERVAL {size}, ts|ntz|d" for size in ("15 MINUTE", "1 DAY", "36 HOUR", "5 MONTH")
    ]
    + [
        f"INTERVAL {size}, ts, TIMESTAMP '2020-01-31 02:30:00'"
        for size in ("7 DAY", "1 MONTH", "5 HOUR")
    ]
    + [
        "dt, ts",
        "INTERVAL 0 DAY, ts",
        "INTERVAL 1 DAY, ts, ts_2",
        "NULL, ts",
        "INTERVAL 1 DAY, stamp",
    ],
    "current_date curdate current_timestamp now localtimestamp": ["$f() > d"],
    "current_timezone current_catalog current_database current_schema current_path": [""],
    "current_user session_user user version": ["length($f()) > 0"],
    "input_file_name input_file_block_start input_file_block_length": [""],
    "monotonically_increasing_id spark_partition_id": ["$f() >= 0"],
    # Times of day
    "make_time": ["n, n_2, abs(dec) % 60", "n, 1, dec", "1, 1, digits"],
    "to_time try_to_time": [
        "clock|stamp|tm|n",
        "clock, 'HH:mm:ss'",
        "stamp, layout",
        "clock, 'h:m a'",
    ],
    "time_diff": ["'hour', tm, tm_2", "'MILLISECOND', tm, tm_2|clock", "unit, tm, tm_2"],
    "time_trunc": ["'minute', tm|tm3|clock", "unit, tm"],
    "time_from_seconds time_from_millis time_from_micros": ["n|i64|f64|dec|digits"],
    "time_to_seconds time_to_millis time_to_micros": ["tm|tm3|clock"],
    "localtime": ["$f() IS NULL"],
    "current_time": [
        "$f() IS NULL",
        "$f(3) IS NULL",
        "$f(10)",
        "$f(n)",
        "typeof($f(0))",
        "typeof($f)",
    ],
    "hour minute second string int bigint decimal double hash xxhash64 date timestamp typeof": [
        "tm|tm3"
    ],
    "time": ["clock|tm3|ts|ntz|d|n", "CAST(tm|clock AS $f(2))", "$f '1:2:3.50'", "$f 'x'"],
    "extract datepart": ["'second', tm|tm3", "'h', tm", "'day', tm"],
    "+ -": infix("tm|tm3, dt|ym|n|tm_2", "dt|d, tm", "tm3, INTERVAL 5 MINUTE"),
    "= <": infix("tm, tm_2|tm3|clock|ts"),
    "coalesce greatest": ["tm3, tm|clock"],
    "date_format to_char": ["tm, 'hh:mm:ss.SSS a'", "tm, 'yyyy'"],
    "make_timestamp make_timestamp_ntz try_make_timestamp make_timestamp_ltz": [
        "d, tm",
        "d, tm, tz",
        "d",
    ],
    # Arrays, maps and structs
    "array struct": ["i32, f32|dec|digits", "s, s_2", "ints, doubles"],
    "named_struct": ["'a', i32, 'b', rec"],
    "size cardinality array_size": ["ints|m"],
    "array_distinct array_compact array_min array_max sort_array array_sort reverse": ["ARRAY"],
    "sort_array": ["ARRAY, false"],
    "array_contains array_position array_remove array_append array_prepend": [*SEARCHES, "ints, 2"],
    "array_union array_intersect array_except arrays_overlap arrays_zip": SETS,
    "array_insert": ["ints, n, i32|f64", "strings, -1, 'a'"],
    "array_repeat": ["s|ints, n", "s, 2"],
    "array_join": ["strings|ints|doubles, part", "strings, '-', '?'"],
    "flatten": ["lists"],
    "slice": ["ints|pairs, n, n_2", "ints, i32, i32_2", "ints, 1, 2"],
    "get element_at try_element_at": ["ints|pairs, n|i32|i64", "m, part", "ints, 1"],
    "sequence": [
        "n, n_2",
        "i8, i8_2, n",
        "d, d + 70, ym",
        "ts, ts + INTERVAL 2 DAY, INTERVAL 11 HOUR",
    ],
    "map": ["s|f64|ints, i32", "n, s, n_2 + 3, s_2"],
    "map_keys map_values map_entries": ["m"],
    "map_concat": ["m, map('z', f64)", "m, m_2"],
    "map_contains_key": ["m, part|n", "m, 'a'"],
    "map_from_arrays": ["floats, floats_2", "ints, strings"],
    "map_from_entries": ["pairs"],
    "str_to_map": ["s", "url, '&', '='", "csv, part"],
    "transform": ["ints|doubles, x -> x + n", "strings, (x, i) -> concat(x, i)"],
    "filter exists forall": ["ints|doubles, x -> x > n"],
    "aggregate reduce": [
        "ints, 0, (a, x) -> a + x",
        "strings, s, (a, x) -> a || x, a -> length(a)",
    ],
    "zip_with": ["ints, doubles, (x, y) -> x * y"],
    "array_sort": ["ints, (x, y) -> int(sign(coalesce(y, 0) - double(coalesce(x, 0))))"],
    "map_filter transform_keys transform_values": ["m, (k, v) -> v > n", "m, (k, v) -> k || s"],
    "map_zip_with": ["m, m_2, (k, x, y) -> coalesce(x, y)"],
    "vector_inner_product vector_l2_distance vector_cosine_similarity": [
        "floats, floats|floats_2|ints"
    ],
    "unwrap_udt": ["i32", "rec"],
    "vector_norm vector_normalize": [
        "floats",
        "floats, 1F",
        "floats, float('inf')",
        "floats, f32|n",
    ],
    # Documents
    "get_json_object": ["json, '$.a'", "json, '$.b[*]'", "json, '$.c'"],
    "json_array_length json_object_keys parse_json try_parse_json": ["json"],
    "from_json": ["json, 'a double, b array<int>, c map<string,string>'"],
    "to_json to_csv": ["rec", "struct(i64, f32, f64, dec, s, flag)", "struct(d, b)"],
    "to_json to_variant_object": ["m|pairs|doubles"],
    "from_csv": ["csv, 'a int, b string'"],
    "schema_of_json": ["'[{\"a\": 1.5}]'"],
    "schema_of_csv": ["'1,a,2.5'"],
    ":": ["try_parse_json(json):a"],
    "variant_set variant_insert variant_array_append": ["try_parse_json(json), '$.b', n"],
    "try_variant_set try_variant_insert try_variant_array_append": [
        "try_parse_json(json), '$.b', n"
    ],
    "variant_delete": ["try_parse_json(json), '$.a'"],
    "variant_strip_nulls is_valid_variant is_variant_null schema_of_variant": [
        "try_parse_json(json)"
    ],
    "variant_get try_variant_get": ["try_parse_json(json), '$.a', 'int'"],
}

AGGREGATES = {
    "count min max first last collect_list approx_count_distinct": ["ANY"],
    "first_value last_value any_value array_agg": ["s|ints"],
    "first last first_value last_value any_value": ["s, true"],
    "count sum avg": ["DISTINCT n|f64"],
    "collect_set": ["sort_array($f(n|f64|s|rec))"],
    "mode": ["n|f64|s, true"],
    "sum try_sum avg try_avg median": ["NUMBER", "dt|ym"],
    "mean std stddev stddev_samp stddev_pop variance var_samp var_pop skewness kurtosis": [
        "n|f64|dec"
    ],
    "corr covar_pop covar_samp regr_count regr_avgx regr_avgy regr_slope regr_intercept": [
        "n|f64, dec"
    ],
    "regr_r2 regr_sxx regr_sxy regr_syy": ["n|f64, dec"],
    "count_if bool_and bool_or every some any": ["flag|truth"],
    "bit_and bit_or bit_xor": ["WHOLE"],
    "min avg": ["tm"],
    "percentile_approx histogram_numeric": ["tm, 1"],
    "min_by max_by": ["s, id", "ints, struct(f64, id)", "s, id, 2"],
    "listagg string_agg": ["s|b|i32", "s, '-'", "$f(s, ',') WITHIN GROUP (ORDER BY id DESC)"],
    "percentile percentile_approx approx_percentile": [
        "i32|f64|dec|dt|d, 0.3",
        "n, array(0, 0.5, 1)",
    ],
    "percentile_cont percentile_disc": ["$f(0.3) WITHIN GROUP (ORDER BY i32|f64|ym DESC)"],
    "histogram_numeric": ["n|i64|f32|f64|dec|d|ts|dt|ym, 2", "n, 5", "n, 1", "n, n"],
    "bitmap_construct_agg": ["bitmap_count($f(abs(n)))"],
    "bitmap_or_agg bitmap_and_agg": ["md5($f(b))"],
    "collect_union": ["sort_array($f(ints|doubles|strings|pairs))"],
    "vector_sum vector_avg": ["floats"],
    "count_min_sketch": ["i8|i64|s|b|f64, 0.5D, 0.8D, 1", "n, 0.5, 0.8, 1", "n, 0D, 0.5D, 1"],
    "hll_sketch_agg theta_sketch_agg": ["i8|i64|s|f64", "n, 5", "n, 3"],
    "hll_sketch_estimate": ["$f(hll_sketch_agg(s))", "max(b)"],
    "hll_union": [
        "hll_sketch_agg(s), hll_sketch_agg(n)",
        "hll_sketch_agg(s), hll_sketch_agg(n, 5)",
    ],
    "theta_sketch_estimate": ["$f(theta_sketch_agg(s))", "max(b)"],
    "theta_union theta_intersection theta_difference": [
        "theta_sketch_agg(n), theta_sketch_agg(n_2)"
    ],
    "schema_of_variant_agg": ["try_parse_json(json)"],
}

OVER = "OVER (PARTITION BY g % 2 ORDER BY n, id)"
OF_SKETCHES = "(SELECT $f(x) FROM (SELECT {} x FROM t WHERE id < 12 GROUP BY g))"
# These are asked one at a time.
OTHERS = {
    "row_number rank dense_rank percent_rank cume_dist": [
        "$f() OVER (ORDER BY f64|s|ints, g, id DESC)"
    ],
    "rank dense_rank percent_rank cume_dist": ["$f() OVER (ORDER BY f64|rec)"],
    "ntile": [f"$f(3) {OVER}"],
    "lag lead": [f"$f(s|ints) {OVER}", f"$f(f64, 2, n) {OVER}", f"$f(s) IGNORE NULLS {OVER}"],
    "nth_value": [f"$f(s|rec, 2) {OVER}", f"$f(s, 2) IGNORE NULLS {OVER}"],
    "counter_diff": [f"$f(abs(n)) {OVER}", f"$f(i8|f64|dec|s) {OVER}", f"$f(id, ts) {OVER}"],
    "hll_union_agg": [OF_SKETCHES.format("hll_sketch_agg(n)")],
    "theta_union_agg theta_intersection_agg": [OF_SKETCHES.format("theta_sketch_agg(n)")],
    "sum avg max count": [f"$f(i32|f64|dec) {OVER}"],
    "explode explode_outer posexplode posexplode_outer": ["ints|pairs|m"],
    "inline inline_outer": ["pairs"],
    "stack": ["2, i32, s, n", "1, ints"],
    "variant_explode variant_explode_outer": [
        "(SELECT count(*) FROM t, LATERAL $f(try_parse_json(json)))"
    ],
    "json_tuple": ["json, 'a', 'b'"],
    "window": ["ts|ntz, '1 hour'", "ts, '2 days', '1 day', '3 hours'"],
    "window_time": ["(SELECT max($f(window)) FROM (SELECT window(ts, '1 hour') FROM t))"],
    "grouping grouping_id": ["(SELECT sum(x) FROM (SELECT $f(n) x FROM t GROUP BY CUBE(n)))"],
}

for kind, column in (("bigint", "i64"), ("float", "f32"), ("double", "f64")):
    sketch = f"kll_sketch_agg_{kind}({column})"
    AGGREGATES |= {
        f"kll_sketch_agg_{kind}": [f"length($f({column}|n, 8))"],
        f"kll_sketch_get_n_{kind}": [sketch],
        f"kll_sketch_merge_{kind}": [f"length($f({sketch}, {sketch}))"],
        f"kll_sketch_get_quantile_{kind}": [f"{sketch}, {x}" for x in ("0.5", "array(0, 1)", "2")],
        f"kll_sketch_get_rank_{kind}": [f"{sketch}, 5", f"{sketch}, array(0, 9)"],
    }
    OTHERS[f"kll_merge_agg_{kind}"] = [f"length({OF_SKETCHES.format(sketch)})"]

# Wrappers, and the SQL functions whose patterns they are tried with.
WRAPPERS = {
    "create_map": "map",
    "negate": "negative",
    "product": "std",
    "count_distinct": "std",
    "countDistinct": "std",
    "sum_distinct": "std",
    "sumDistinct": "std",
    "approxCountDistinct": "std",
    "listagg_distinct": "listagg",
    "string_agg_distinct": "listagg",
    "bitwise_not": "bit_count",
    "bitwiseNOT": "bit_count",
    "shiftLeft": "shiftleft",
    "shiftRight": "shiftright",
    "shiftRightUnsigned": "shiftrightunsigned",
    "toDegrees": "degrees",
    "toRadians": "radians",
}

# Their patterns are whole expressions, as those of operators are.
KEYWORDS = {"in", "between", "case", "when"}
