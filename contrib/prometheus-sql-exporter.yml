# gmsketch's metrics, for Debian's prometheus-sql-exporter. Install it on the coordinator as
# /etc/prometheus-sql-exporter.yml, and name the coordinator's database below. The role needs
# pg_monitor. No query contacts a node.
#
# The exporter names a metric sql_<name>, and tells a row's values apart by the label "col". It
# cannot read NULL, so what is not known yet is NaN.
jobs:
  - name: gmsketch
    interval: 10s
    connections:
      - 'postgres:///postgres?sslmode=disable'
    queries:
      - name: gmsketch_monitor
        help: A monitor's answer, its 95% interval, its age, and how many nodes are current
        labels: [monitor, kind]
        values: [estimate, low, high, staleness_seconds, nodes_current, nodes_total]
        allow_zero_rows: true
        query: |
          SELECT name AS monitor, kind, coalesce(estimate, 'NaN') AS estimate,
                 coalesce(low, 'NaN') AS low, coalesce(high, 'NaN') AS high,
                 coalesce(date_part('epoch', clock_timestamp() - as_of), 'NaN') AS staleness_seconds,
                 nodes_current, nodes_total
          FROM gmsketch.monitors

      - name: gmsketch_node
        help: Whether a node is connected, and its traffic since the worker started
        labels: [node]
        values: [up, silence_seconds, bytes_sent, bytes_received, messages]
        allow_zero_rows: true
        query: |
          SELECT name AS node, (state IS NOT DISTINCT FROM 'connected')::int AS up,
                 coalesce(date_part('epoch', clock_timestamp() - last_contact), 'NaN') AS silence_seconds,
                 bytes_sent, bytes_received, messages
          FROM gmsketch.nodes

      - name: gmsketch_stream
        help: Whether a stream is ready or broken on a node, and how far its count has come
        labels: [stream, node]
        values: [ready, broken, progress]
        allow_zero_rows: true
        query: |
          SELECT name AS stream, node, (state = 'ready')::int AS ready,
                 (state = 'broken')::int AS broken, progress
          FROM gmsketch.streams

      - name: gmsketch_alert
        help: Whether an alert is firing
        labels: [alert, monitor]
        values: [firing]
        allow_zero_rows: true
        query: |
          SELECT name AS alert, monitor, firing::int AS firing FROM gmsketch.alerts
