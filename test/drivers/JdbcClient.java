import java.sql.*;
import org.postgresql.PGConnection;

/** Uses gmsketch through JDBC, with binary results, and prints what it finds. */
public class JdbcClient {
    static Connection connection;

    static ResultSet one(String query, Object... parameters) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(query);

        for (int i = 0; i < parameters.length; i++)
            statement.setObject(i + 1, parameters[i]);
        ResultSet result = statement.executeQuery();
        result.next();
        return result;
    }

    public static void main(String[] arguments) throws Exception {
        connection = DriverManager.getConnection(arguments[0]);
        one("SELECT gmsketch.create_stream(?, ?, ?)", "jdbc", "jdbc", "k");
        one("SELECT gmsketch.monitor_range(?, ?, ?, ?)", "jdbc", "jdbc", 3, null);
        one("SELECT gmsketch.create_alert(?, ?, above => ?)", "jdbc", "jdbc", 5);
        connection.createStatement().execute("LISTEN gmsketch");

        one("INSERT INTO jdbc SELECT generate_series(1, ?) RETURNING k", 10);
        System.out.println(
            one("SELECT estimate FROM gmsketch.estimate(?, fresh => ?)", "jdbc", true).getDouble(1));

        String sketch = one("SELECT gmsketch.stream_sketch(?)", "jdbc").getString(1);
        one("INSERT INTO stored VALUES (?, ?::gmsketch.sketch) RETURNING client", "jdbc", sketch);

        System.out.println(
            connection.unwrap(PGConnection.class).getNotifications(60_000)[0].getParameter());
    }
}
