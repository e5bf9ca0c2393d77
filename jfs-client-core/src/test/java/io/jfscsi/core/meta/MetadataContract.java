package io.jfscsi.core.meta;

import org.junit.jupiter.api.Nested;

/** The file system's rules, which hold on every engine. A subclass supplies only a database. */
public abstract class MetadataContract {
  /** The URL of a database that holds nothing. */
  protected abstract String newUrl();

  @Nested
  class OfNamespace extends NamespaceRules {
    @Override
    protected String url() {
      return newUrl();
    }
  }

  @Nested
  class OfPermission extends PermissionRules {
    @Override
    protected String url() {
      return newUrl();
    }
  }

  @Nested
  class OfXattr extends XattrRules {
    @Override
    protected String url() {
      return newUrl();
    }
  }

  @Nested
  class OfContent extends ContentRules {
    @Override
    protected String url() {
      return newUrl();
    }
  }

  @Nested
  class OfLock extends LockRules {
    @Override
    protected String url() {
      return newUrl();
    }
  }

  @Nested
  class OfQuota extends QuotaRules {
    @Override
    protected String url() {
      return newUrl();
    }
  }

  @Nested
  class OfTrash extends TrashRules {
    @Override
    protected String url() {
      return newUrl();
    }
  }

  @Nested
  class OfTree extends TreeRules {
    @Override
    protected String url() {
      return newUrl();
    }
  }

  @Nested
  class OfSession extends SessionRules {
    @Override
    protected String url() {
      return newUrl();
    }
  }

  @Nested
  class OfModel extends ModelRules {
    @Override
    protected String url() {
      return newUrl();
    }
  }
}
