/** The engine that keeps records in Redis, under JuiceFS's keys. */
@NullMarked
package io.jfscsi.core.meta.redis;

import org.jspecify.annotations.NullMarked;
