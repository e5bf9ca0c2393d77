package io.jfscsi.core.store.crypto;

import java.security.GeneralSecurityException;

/** Encrypts an object's key under the volume's. */
interface KeyWrap {
  byte[] wrap(byte[] dataKey) throws GeneralSecurityException;

  byte[] unwrap(byte[] wrapped) throws GeneralSecurityException;
}
