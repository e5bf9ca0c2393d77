/** Buckets that speak the S3 API. */
@NullMarked
package io.jfscsi.core.store.s3;

import org.jspecify.annotations.NullMarked;
