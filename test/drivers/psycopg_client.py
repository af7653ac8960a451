"""Uses gmsketch through psycopg, with binary results, and prints what it finds."""
import json
import sys

import psycopg

with psycopg.connect(sys.argv[1], autocommit=True) as connection:
    cursor = connection.cursor(binary=True)

    def one(query, *parameters):
        return cursor.execute(query, parameters).fetchone()[0]

    one("SELECT gmsketch.create_stream(%s, %s, %s)", "psycopg", "psycopg", "k")
    one("SELECT gmsketch.monitor_range(%s, %s, %s, %s)", "psycopg", "psycopg", 3, None)
    one("SELECT gmsketch.create_alert(%s, %s, above => %s)", "psycopg", "psycopg", 5)
    cursor.execute("LISTEN gmsketch", binary=False)

    heard = []
    connection.add_notify_handler(heard.append)
    cursor.execute("INSERT INTO psycopg SELECT generate_series(1, %s::int)", [10])
    print(one("SELECT estimate FROM gmsketch.estimate(%s, fresh => %s)", "psycopg", True))

    sketch = one("SELECT gmsketch.stream_sketch(%s)", "psycopg")
    with cursor.copy("COPY stored FROM STDIN (FORMAT binary)") as copy:
        copy.write_row(["psycopg", sketch])

    alert = json.loads((heard[0] if heard else next(connection.notifies())).payload)
    print(alert["name"], alert["firing"])
