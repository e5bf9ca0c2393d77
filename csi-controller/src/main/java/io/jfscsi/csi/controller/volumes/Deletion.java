package io.jfscsi.csi.controller.volumes;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.csi.common.settings.VolumePath;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;

/**
 * Deletes a volume's directory unless another volume uses any of it. The directory is first moved
 * aside, so its path is free at once and a deletion that was cut off can be finished by its handle.
 */
public final class Deletion {
  private static final VolumePath DELETING = Workspace.HOME.child("deleting");

  private final Workspace workspace;
  private final Register<VolumeRecord> register;
  private final Copies copies;
  private final Lock layout;

  /**
   * A volume that needs its directory.
   *
   * @param provisioned false for a static PV, which does not hold on to the volumes below it: it is
   *     a view of several, often of the whole file system
   */
  public record User(String handle, VolumePath path, boolean provisioned) {
    public boolean needs(VolumePath directory) {
      return directory.contains(path) || (provisioned && path.contains(directory));
    }
  }

  /** The PVs of this file system that need the given directory. */
  public interface Neighbours {
    List<User> around(VolumePath path) throws FsException;
  }

  Deletion(Workspace workspace, Register<VolumeRecord> register, Copies copies, Lock layout) {
    this.workspace = workspace;
    this.register = register;
    this.copies = copies;
    this.layout = layout;
  }

  /**
   * Returns the volumes for whose sake the data stays. A path that cannot be a volume's own, such
   * as the root, is left alone.
   */
  public List<User> delete(String handle, VolumePath path, Neighbours neighbours)
      throws FsException {
    // What an earlier attempt moved aside comes first, as this one may need the place.
    workspace.removeTree(aside(handle), false);
    List<User> users = List.of();
    if (Workspace.isAssignable(path)) {
      layout.lock();
      try {
        users = detach(handle, path, neighbours);
      } finally {
        layout.unlock();
      }
    }
    finish(handle);
    return users;
  }

  /**
   * Undoes the making of a volume that no pod has seen, however far it got. Files that were in its
   * directory before stay.
   */
  public void discard(String handle, Neighbours neighbours) throws FsException {
    VolumeRecord volume = register.get(handle);
    if (volume != null && !volume.released()) {
      Node directory = workspace.find(volume.path());
      if (directory != null
          && (copies.wasBuiltFor(handle, directory) || workspace.isEmpty(directory))) {
        delete(handle, volume.path(), neighbours);
        return;
      }
      register.remove(handle);
    }
    finish(handle);
  }

  /** Removes what a deletion or a copy that was cut off has left aside. */
  public void finish(String handle) throws FsException {
    workspace.removeTree(aside(handle), false);
    copies.clear(handle);
  }

  private List<User> detach(String handle, VolumePath path, Neighbours neighbours)
      throws FsException {
    List<VolumeRecord> others =
        register.all().stream().filter(other -> !other.handle().equals(handle)).toList();
    // The last volume to leave a released directory takes that directory with it.
    List<VolumePath> candidates = new ArrayList<>(List.of(path));
    for (VolumeRecord other : others) {
      if (other.released() && other.path().contains(path) && isCurrent(other)) {
        candidates.add(other.path());
      }
    }
    candidates.sort(Comparator.comparingInt(candidate -> candidate.names().size()));
    List<User> users = List.of();
    for (VolumePath candidate : candidates) {
      users = usersOf(candidate, handle, others, neighbours);
      if (users.isEmpty()) {
        moveAside(handle, candidate, others);
        break;
      }
    }
    VolumeRecord own = register.get(handle);
    if (own != null && waitsFor(users, path, others)) {
      register.put(handle, own.asReleased());
    } else {
      register.remove(handle);
    }
    return users;
  }

  private List<User> usersOf(
      VolumePath directory, String except, List<VolumeRecord> others, Neighbours neighbours)
      throws FsException {
    List<User> recorded = new ArrayList<>();
    for (VolumeRecord other : others) {
      if (!other.released() && other.path().overlaps(directory) && isCurrent(other)) {
        recorded.add(new User(other.handle(), other.path(), true));
      }
    }
    return Stream.concat(recorded.stream(), neighbours.around(directory).stream())
        .filter(user -> !user.handle().equals(except) && user.needs(directory))
        .distinct()
        .toList();
  }

  /**
   * Only a recorded volume is sure to be either deleted by us or remembered. Any other user may
   * vanish and leave data that is to be retained, so the directory becomes that user's for good.
   */
  private static boolean waitsFor(List<User> users, VolumePath path, List<VolumeRecord> others) {
    List<String> recorded = others.stream().map(VolumeRecord::handle).toList();
    return !users.isEmpty()
        && users.stream()
            .allMatch(user -> recorded.contains(user.handle()) && !user.path().contains(path));
  }

  private void moveAside(String handle, VolumePath directory, List<VolumeRecord> others)
      throws FsException {
    if (workspace.find(directory) != null) {
      workspace.move(directory, aside(handle));
    }
    for (VolumeRecord other : others) {
      if (other.released() && directory.contains(other.path())) {
        register.remove(other.handle());
      }
    }
  }

  /** A retained volume's record outlives its PV, and counts until its directory is removed. */
  private boolean isCurrent(VolumeRecord volume) throws FsException {
    Node directory = workspace.find(volume.path());
    return directory != null && directory.inode() == volume.inode();
  }

  static VolumePath aside(String handle) {
    return DELETING.child(Workspace.nameFor(handle));
  }
}
