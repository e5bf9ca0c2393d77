package io.jfscsi.core.maintenance;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.volume.Volume;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Objects;

/** Lets a test act, or fail, just before a real engine scans a group. */
interface Interception {
  void beforeScan(Group<?, ?> group) throws FsException;

  static Engine of(Engine real, Interception hook) {
    return (Engine)
        Proxy.newProxyInstance(
            Engine.class.getClassLoader(),
            new Class<?>[] {Engine.class},
            (_, method, arguments) -> {
              if (method.getName().equals("scan")) {
                hook.beforeScan((Group<?, ?>) arguments[0]);
              }
              try {
                return method.invoke(real, arguments);
              } catch (InvocationTargetException e) {
                throw Objects.requireNonNull(e.getCause());
              }
            });
  }

  static Volume of(Volume real, Interception hook) {
    return new Volume(
        real.setting(), of(real.engine(), hook), real.meta(), real.store(), real.blocks());
  }
}
