package io.jfscsi.csi.common.rpc;

import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.Unit;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Times every call, and counts and logs those that fail. */
final class CallMetrics implements ServerInterceptor {
  private static final Logger LOG = LoggerFactory.getLogger(CallMetrics.class);

  private final Histogram durations;
  private final Map<String, Counter> errorsByMethod;

  CallMetrics(PrometheusRegistry registry) {
    durations =
        Histogram.builder()
            .name("juicefs_csi_call_duration_seconds")
            .help("Time taken by CSI calls")
            .labelNames("method", "code")
            .classicOnly()
            .classicExponentialUpperBounds(0.005, 3, 10)
            .register(registry);
    errorsByMethod =
        Map.of(
            "CreateVolume", errors("juicefs_provision_errors", "provisions", registry),
            "NodePublishVolume", errors("juicefs_volume_errors", "publishes", registry),
            "NodeUnpublishVolume", errors("juicefs_volume_del_errors", "unpublishes", registry));
  }

  private static Counter errors(String name, String calls, PrometheusRegistry registry) {
    return Counter.builder().name(name).help("Failed " + calls).register(registry);
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    long startNanos = System.nanoTime();
    String method = String.valueOf(call.getMethodDescriptor().getBareMethodName());
    return next.startCall(
        new SimpleForwardingServerCall<>(call) {
          @Override
          public void close(Status status, Metadata trailers) {
            observe(method, status, System.nanoTime() - startNanos);
            super.close(status, trailers);
          }
        },
        headers);
  }

  private void observe(String method, Status status, long nanos) {
    durations.labelValues(method, status.getCode().name()).observe(Unit.nanosToSeconds(nanos));
    if (status.isOk() || status.getCode() == Status.Code.ABORTED) {
      return;
    }
    LOG.warn("{} failed with {}: {}", method, status.getCode(), status.getDescription());
    Counter errors = errorsByMethod.get(method);
    if (errors != null) {
      errors.inc();
    }
  }
}
