/** An operator's view of a volume: its setting, sessions, quotas and tiers. */
@NullMarked
package io.jfscsi.core.admin;

import org.jspecify.annotations.NullMarked;
