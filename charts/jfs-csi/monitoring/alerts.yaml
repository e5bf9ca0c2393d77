# The chart wraps this in a PrometheusRule. It is also a rule file for a plain Prometheus.
groups:
  - name: jfs-csi
    rules:
      - alert: JfsMountUnserved
        expr: juicefs_csi_mounts_unserved > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No client serves a volume on {{ $labels.node }}, so its pods wait. Run: jfs doctor mounts"
      - alert: JfsMountAborted
        expr: increase(juicefs_csi_aborted_mounts_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "A mount on {{ $labels.node }} was lost. Restart the pods that used it."
      - alert: JfsTakeOversFail
        expr: increase(juicefs_csi_takeover_failures_total[15m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "New mount pods on {{ $labels.node }} fail to take over. The application's events say why."
      - alert: JfsUploadsStuck
        expr: juicefs_staging_oldest_seconds > 900
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Data of {{ $labels.pvc_namespace }}/{{ $labels.pvc }} exists only on {{ $labels.node }}. Keep the node, and check the store."
      - alert: JfsStoreErrors
        expr: rate(juicefs_object_request_errors[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests to the store of {{ $labels.vol_name }} fail on {{ $labels.node }}. The client's log has the cause."
      - alert: JfsMetadataSlow
        expr: >-
          rate(juicefs_transaction_durations_histogram_seconds_sum[5m])
          / rate(juicefs_transaction_durations_histogram_seconds_count[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Commits to {{ $labels.vol_name }} take over 100 ms on {{ $labels.node }}. Check the metadata engine."
      - alert: JfsCallsFail
        expr: >-
          sum by (node, method) (rate(juicefs_csi_call_duration_seconds_count{code!~"OK|ABORTED"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.method }} keeps failing on {{ $labels.node }}. The PVC's or pod's events say why."
      - alert: JfsDriverDown
        expr: up{job="jfs-csi-driver"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The driver's pod {{ $labels.pod }} does not answer. Run: jfs doctor"
