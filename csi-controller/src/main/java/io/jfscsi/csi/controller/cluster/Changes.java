package io.jfscsi.csi.controller.cluster;

import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import java.util.function.Consumer;

/** Adapts a listener that needs to know only which object changed, and not how. */
public final class Changes {
  private Changes() {}

  public static <T> ResourceEventHandler<T> any(Consumer<T> listener) {
    return new ResourceEventHandler<>() {
      @Override
      public void onAdd(T object) {
        listener.accept(object);
      }

      @Override
      public void onUpdate(T before, T after) {
        listener.accept(after);
      }

      @Override
      public void onDelete(T object, boolean stateUnknown) {
        listener.accept(object);
      }
    };
  }
}
