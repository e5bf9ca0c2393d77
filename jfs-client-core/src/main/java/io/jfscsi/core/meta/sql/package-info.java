/** The metadata engine for SQLite, PostgreSQL and MySQL, on the tables that JuiceFS uses. */
@NullMarked
package io.jfscsi.core.meta.sql;

import org.jspecify.annotations.NullMarked;
