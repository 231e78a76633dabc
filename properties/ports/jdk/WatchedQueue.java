import java.util.AbstractQueue;
import java.util.Collection;
import java.util.Iterator;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** One of the JDK's queues, with pauses, a virtual time-out and a count for the monitor. */
final class WatchedQueue extends AbstractQueue<Runnable> implements BlockingQueue<Runnable> {
  private final BlockingQueue<Runnable> real;
  private final Monitor monitor;
  // Unlike size(), it counts a task until its taker has stopped looking blocked.
  private final AtomicInteger held = new AtomicInteger();
  private final BooleanSupplier nothingHeld = () -> held.get() <= 0;

  WatchedQueue(BlockingQueue<Runnable> real, Monitor monitor) {
    this.real = real;
    this.monitor = monitor;
  }

  @Override public boolean offer(Runnable task) {
    monitor.pause("offer");
    boolean accepted;
    while (!(accepted = real.offer(task)) && takerIsOnItsWay()) Thread.yield();
    if (accepted) held.incrementAndGet();
    monitor.pause("offered");
    return accepted;
  }

  /** A worker looks blocked a moment before a SynchronousQueue knows of it. */
  private boolean takerIsOnItsWay() {
    if (!(real instanceof SynchronousQueue)) return false;
    synchronized (monitor) {
      return monitor.actors.stream().filter(a -> a.waits() && a.stillBlocked == nothingHeld).count()
          > held.get();
    }
  }

  @Override public Runnable take() throws InterruptedException { return await("take", -1); }

  @Override public Runnable poll(long time, TimeUnit unit) throws InterruptedException {
    return await("poll", unit.toSeconds(time));
  }

  private Runnable await(String point, long seconds) throws InterruptedException {
    monitor.pause(point);
    Monitor.Actor me = Monitor.self();
    synchronized (monitor) { me.deadline = seconds > 0 ? monitor.now + seconds : Long.MAX_VALUE; }
    Runnable task = null;
    boolean interrupted = false;
    try {
      task = seconds == 0 ? real.poll(0, TimeUnit.SECONDS) : monitor.block(nothingHeld, real::take);
    } catch (Exception interrupt) {
      interrupted = true;
    }
    synchronized (monitor) {
      // The clock ends a wait with an interrupt of its own, which the pool must not see.
      if (me.expired && !me.interruptPending) { Thread.interrupted(); interrupted = false; }
      me.expired = false;
      me.deadline = Long.MAX_VALUE;
    }
    monitor.pause(released(task) != null ? "took" : interrupted ? "woken" : "timed-out");
    if (interrupted) throw new InterruptedException();
    return task;
  }

  private Runnable released(Runnable task) {
    if (task != null) held.decrementAndGet();
    return task;
  }

  @Override public boolean isEmpty() {
    boolean empty = real.isEmpty();
    if (Monitor.self() != null && Monitor.self().lastPoint.equals("timed-out"))
      monitor.pause("looked");
    return empty;
  }

  @Override public Runnable poll() {
    monitor.pause("remove");
    return released(real.poll());
  }

  @Override public boolean remove(Object task) {
    monitor.pause("remove");
    return real.remove(task) && released((Runnable) task) != null;
  }

  @Override public int drainTo(Collection<? super Runnable> to, int most) {
    int drained = real.drainTo(to, most);
    held.addAndGet(-drained);
    return drained;
  }

  @Override public Iterator<Runnable> iterator() {
    Iterator<Runnable> tasks = real.iterator();
    return new Iterator<>() {
      private Runnable last;
      @Override public boolean hasNext() { return tasks.hasNext(); }
      @Override public Runnable next() { return last = tasks.next(); }
      @Override public void remove() { if (real.remove(last)) released(last); }
    };
  }

  @Override
  public int drainTo(Collection<? super Runnable> to) {
    return drainTo(to, Integer.MAX_VALUE);
  }
  @Override public int size() { return real.size(); }
  @Override public Runnable peek() { return real.peek(); }
  @Override public int remainingCapacity() { return real.remainingCapacity(); }
  @Override public void put(Runnable task) { throw new UnsupportedOperationException(); }
  @Override public boolean offer(Runnable task, long time, TimeUnit unit) {
    throw new UnsupportedOperationException();
  }
}
