package io.jfscsi.core.cache;

class MemoryCacheTest extends CacheContract {
  @Override
  BlockCache create(CacheOptions options) {
    return new MemoryCache(options, clock);
  }
}
