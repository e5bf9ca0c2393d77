package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Engine;
import org.jspecify.annotations.Nullable;

/** What the parts of one client's metadata share. */
record Context(
    Engine engine,
    MetaOptions options,
    Session session,
    RecordCache cache,
    Records records,
    Transactions transactions,
    Accounts accounts,
    Access access,
    Ids ids,
    OpenInodes open,
    Root root,
    Names names,
    CreationBursts bursts,
    Reclaimer reclaimer) {

  static Context open(
      Engine engine, Setting setting, MetaOptions options, @Nullable SliceRemover remover)
      throws FsException {
    var session = new Session(engine, setting, options);
    var cache = new RecordCache();
    var records = new Records(engine, cache);
    var accounts = new Accounts(engine, session, new Ancestry(records, cache, options.cacheTime()));
    var transactions = new Transactions(engine, records, cache, session, accounts);
    var ids = new Ids(engine, session);
    var reclaimer = new Reclaimer(engine, transactions, session, ids, remover);
    return new Context(
        engine,
        options,
        session,
        cache,
        records,
        transactions,
        accounts,
        new Access(records),
        ids,
        new OpenInodes(),
        new Root(),
        new Names(),
        new CreationBursts(),
        reclaimer);
  }

  Setting setting() {
    return session.setting();
  }

  /** An inode by its stored number, no older than the configured timeout. */
  Seen recent(long inode) throws FsException {
    return records.inode(inode, options.cacheTime().toNanos());
  }
}
