package io.jfscsi.core.store;

import java.time.Instant;

/**
 * A stored object.
 *
 * @param sizeBytes as stored, so after compression and encryption
 * @param storageClass empty if the store names none
 */
public record ObjectInfo(String key, long sizeBytes, Instant modified, String storageClass) {
  ObjectInfo withKey(String other) {
    return new ObjectInfo(other, sizeBytes, modified, storageClass);
  }
}
