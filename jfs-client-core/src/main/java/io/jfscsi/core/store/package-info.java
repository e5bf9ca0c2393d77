/** Object stores: where a volume's blocks and backups live. */
@NullMarked
package io.jfscsi.core.store;

import org.jspecify.annotations.NullMarked;
