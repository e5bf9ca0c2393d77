/** What people write: the Secret, volume attributes, mount options and the ConfigMap. */
@NullMarked
package io.jfscsi.csi.common.settings;

import org.jspecify.annotations.NullMarked;
