# For "promtool test rules". Node a is in trouble; node b is busy but well.
rule_files: [../../../../charts/jfs-csi/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'juicefs_csi_mounts_unserved{node="a"}', values: 1x20}
      - {series: 'juicefs_csi_mounts_unserved{node="b"}', values: 0x18 1 1}
      - {series: 'juicefs_csi_aborted_mounts_total{node="a"}', values: 0x15 1x5}
      - {series: 'juicefs_csi_aborted_mounts_total{node="b"}', values: 0 1x19}
      - {series: 'juicefs_csi_takeover_failures_total{node="a"}', values: 0+1x20}
      - {series: 'juicefs_csi_takeover_failures_total{node="b"}', values: 0x15 1x5}
      - {series: 'juicefs_staging_oldest_seconds{node="a",pvc="data",pvc_namespace="shop"}', values: 300+60x20}
      - {series: 'juicefs_staging_oldest_seconds{node="b",pvc="data",pvc_namespace="shop"}', values: 60x20}
      - {series: 'juicefs_object_request_errors{node="a",vol_name="fs"}', values: 0+60x20}
      - {series: 'juicefs_object_request_errors{node="b",vol_name="fs"}', values: 0+1x20}
      - {series: 'juicefs_transaction_durations_histogram_seconds_sum{node="a",vol_name="fs"}', values: 0+30x20}
      - {series: 'juicefs_transaction_durations_histogram_seconds_count{node="a",vol_name="fs"}', values: 0+60x20}
      - {series: 'juicefs_transaction_durations_histogram_seconds_sum{node="b",vol_name="fs"}', values: 0+30x20}
      - {series: 'juicefs_transaction_durations_histogram_seconds_count{node="b",vol_name="fs"}', values: 0+60000x20}
      - {series: 'juicefs_csi_call_duration_seconds_count{node="a",method="CreateVolume",code="INTERNAL"}', values: 0+1x20}
      - {series: 'juicefs_csi_call_duration_seconds_count{node="b",method="CreateVolume",code="OK"}', values: 0+9x20}
      - {series: 'juicefs_csi_call_duration_seconds_count{node="b",method="CreateVolume",code="ABORTED"}', values: 0+9x20}
      - {series: 'up{job="jfs-csi-driver",pod="a"}', values: 0x20}
      - {series: 'up{job="jfs-csi-driver",pod="b"}', values: 1x18 0 0}
    promql_expr_test:
      - expr: count by (alertname, node, pod) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="JfsMountUnserved",node="a"}', value: 1}
          - {labels: '{alertname="JfsMountAborted",node="a"}', value: 1}
          - {labels: '{alertname="JfsTakeOversFail",node="a"}', value: 1}
          - {labels: '{alertname="JfsUploadsStuck",node="a"}', value: 1}
          - {labels: '{alertname="JfsStoreErrors",node="a"}', value: 1}
          - {labels: '{alertname="JfsMetadataSlow",node="a"}', value: 1}
          - {labels: '{alertname="JfsCallsFail",node="a"}', value: 1}
          - {labels: '{alertname="JfsDriverDown",pod="a"}', value: 1}
    alert_rule_test:
      - alertname: JfsUploadsStuck
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, node: a, pvc: data, pvc_namespace: shop}
            exp_annotations: {summary: "Data of shop/data exists only on a. Keep the node, and check the store."}
