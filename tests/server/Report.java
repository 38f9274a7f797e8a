import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Uses the server as a reporting tool would, and prints what it finds. */
public class Report {
    static void print(String label, ResultSet rows, String... columns) throws SQLException {
        List<String> lines = new ArrayList<>();
        while (rows.next()) {
            List<String> cells = new ArrayList<>();
            for (String column : columns) cells.add(rows.getString(column));
            lines.add(String.join("/", cells));
        }
        System.out.println(label + ": " + lines);
    }

    public static void main(String[] arguments) throws Exception {
        Connection db = DriverManager.getConnection(arguments[0], "ada", System.getenv("PGPASSWORD"));
        DatabaseMetaData meta = db.getMetaData();
        System.out.println("session: " + db.getSchema() + " " + db.isValid(60) + " "
            + db.getTransactionIsolation() + " " + meta.getMaxColumnNameLength());
        print("schemas", meta.getSchemas(null, "sh%"), "TABLE_SCHEM");
        print("tables", meta.getTables(null, "shop", "%", new String[] {"TABLE", "VIEW"}),
            "TABLE_NAME", "TABLE_TYPE", "REMARKS");
        print("columns", meta.getColumns(null, "shop", "order\\_lines", "%"),
            "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME", "REMARKS");
        print("none", meta.getPrimaryKeys(null, "shop", "order_lines"));
        print("none", meta.getImportedKeys(null, "shop", "order_lines"));
        print("none", meta.getIndexInfo(null, "shop", "order_lines", false, false));
        print("none", meta.getProcedures(null, "shop", "%"));
        print("none", meta.getFunctions(null, "shop", "%"));
        print("none", meta.getUDTs(null, "shop", "%", null));
        System.out.println("types: " + meta.getTypeInfo().next() + " " + (meta.getSQLKeywords() != null));

        Statement statement = db.createStatement();
        statement.executeUpdate("CREATE TABLE default.from_java (n INT, price DECIMAL(9, 3), day DATE, at TIMESTAMP, name STRING)");
        PreparedStatement insert = db.prepareStatement("INSERT INTO default.from_java VALUES (?, ?, ?, ?, ?)");
        Timestamp at = Timestamp.valueOf("2024-07-01 12:34:56.789012");
        for (int n = 1; n <= 2; n++) {
            insert.setInt(1, n);
            insert.setBigDecimal(2, new BigDecimal("-1.250"));
            insert.setDate(3, java.sql.Date.valueOf("2024-02-29"));
            insert.setTimestamp(4, at);
            insert.setString(5, "it's \\");
            insert.addBatch();
        }
        System.out.println("inserted: " + Arrays.toString(insert.executeBatch()));

        // From its fifth use, the driver names a statement and asks for binary values.
        PreparedStatement select = db.prepareStatement(
            "SELECT *, array(n, 7), map('k', n) FROM default.from_java WHERE n = ? AND at = ?");
        Set<String> seen = new TreeSet<>();
        for (int use = 0; use < 7; use++) {
            select.setInt(1, 2);
            select.setTimestamp(2, at);
            ResultSet row = select.executeQuery();
            row.next();
            seen.add(row.getInt(1) + " " + row.getBigDecimal(2) + " " + row.getDate(3) + " "
                + row.getTimestamp(4) + " " + row.getString(5) + " "
                + Arrays.toString((Object[]) row.getArray(6).getArray()) + " " + row.getObject(7));
        }
        System.out.println("selected: " + seen);

        db.setAutoCommit(false);
        statement.setFetchSize(2);
        print("fetched", statement.executeQuery("SELECT id FROM range(5)"), "id");
        db.rollback();
        statement.setQueryTimeout(1);
        try {
            statement.executeQuery(arguments[1]);
        } catch (SQLException error) {
            System.out.println("timed out: " + error.getSQLState());
        }
        db.close();
    }
}
