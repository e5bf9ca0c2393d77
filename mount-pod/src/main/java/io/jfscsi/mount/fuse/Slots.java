package io.jfscsi.mount.fuse;

import io.jfscsi.core.fs.state.SharedState;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The request slots of the shared state. */
final class Slots {
  static final int COUNT = 960;

  private final MemorySegment memory;
  private final BitSet taken = new BitSet();
  private final List<Request> live = new CopyOnWriteArrayList<>();
  private final SharedState state;
  private final int maxIoBytes;

  Slots(SharedState state, int maxIoBytes) {
    this.maxIoBytes = maxIoBytes;
    this.state = state;
    memory = state.area(SharedState.Area.REQUESTS);
  }

  /** Takes the slots whose requests a predecessor did not answer, and frees the others. */
  List<Request> recover(Device device) {
    var all = new ArrayList<Request>();
    while (all.size() < state.get(SharedState.Word.SLOTS)) {
      all.add(take());
    }
    for (Request request : all) {
      if (request.isPresent() && request.opcode() == Opcode.INTERRUPT) {
        interrupt(request.longAt(0));
      }
    }
    var awaited = new ArrayList<Request>();
    for (Request request : all) {
      if (request.isPresent()
          && request.opcode() != Opcode.INTERRUPT
          && request.isAwaited(device)) {
        request.replay();
        awaited.add(request);
      } else {
        give(request);
      }
    }
    return awaited;
  }

  synchronized Request take() {
    int index = taken.nextClearBit(0);
    taken.set(index);
    state.set(SharedState.Word.SLOTS, Math.max(state.get(SharedState.Word.SLOTS), index + 1));
    var request = new Request(index, memory(index), maxIoBytes);
    live.add(request);
    return request;
  }

  synchronized void give(Request request) {
    request.clear();
    live.remove(request);
    SharedState.discard(memory(request.lane().id()));
    taken.clear(request.lane().id());
  }

  private MemorySegment memory(int index) {
    return memory.asSlice((long) index * Request.SLOT_BYTES, Request.SLOT_BYTES);
  }

  /**
   * The kernel interrupts only what it has handed over, so the request is in a slot or answered.
   */
  void interrupt(long unique) {
    for (Request request : live) {
      if (request.unique() == unique) {
        request.interrupt(unique);
      }
    }
  }
}
