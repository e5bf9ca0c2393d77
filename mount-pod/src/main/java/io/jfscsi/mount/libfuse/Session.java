package io.jfscsi.mount.libfuse;

/**
 * The calls of libfuse that jnr-fuse leaves out. Public, because JNR generates its implementation.
 */
public interface Session {
  /** Not zero once the kernel has withdrawn the request that this thread serves. */
  int fuse_interrupted();
}
