import java.util.Collections;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The JDK's side of measure.hpp, workloads.cpp and timers.cpp, workload for workload. */
record PoolBench(int operations, int producers, int workers) {
  static final int ARRAY_CAPACITY = 1024;
  static final int BURST_SIZE = 50;
  static final int BATCH_SIZE = 1000;
  static final int REMOVAL_QUEUE_LENGTH = 100_000;
  static final int REMOVAL_STRIDE = 7919;

  static final Runnable EMPTY = () -> {};
  static final Runnable TEN_MICROSECONDS = () -> {
    long end = System.nanoTime() + 10_000;
    while (System.nanoTime() < end) {}
  };

  interface Action {
    void run() throws Exception;
  }

  static double secondsOf(Action action) throws Exception {
    long start = System.nanoTime();
    action.run();
    return (System.nanoTime() - start) / 1e9;
  }

  static void require(boolean condition) {
    if (!condition) throw new IllegalStateException("a workload did not do its work");
  }

  static void close(ExecutorService pool) throws InterruptedException {
    pool.shutdown();
    require(pool.awaitTermination(1, TimeUnit.HOURS));
  }

  static double secondsBeforeClosing(ExecutorService pool, Action action) throws Exception {
    double seconds = secondsOf(action);
    pool.shutdownNow();
    close(pool);
    return seconds;
  }

  ThreadPoolExecutor fixed() {
    return (ThreadPoolExecutor) Executors.newFixedThreadPool(workers);
  }

  ThreadPoolExecutor bounded(BlockingQueue<Runnable> queue) {
    return new ThreadPoolExecutor(workers, workers, 60, TimeUnit.SECONDS, queue, (task, pool) -> {
      while (!queue.offer(task)) Thread.yield();
    });
  }

  ThreadPoolExecutor stalled() {
    ThreadPoolExecutor pool = fixed();
    pool.submit(() -> new CountDownLatch(1).await(1, TimeUnit.HOURS));
    return pool;
  }

  double stream(ExecutorService pool, Runnable task) throws Exception {
    return secondsOf(() -> {
      Thread[] threads = new Thread[producers];
      int share = operations / producers;
      for (int i = 0; i < producers; i++) {
        threads[i] = new Thread(() -> {
          for (int sent = 0; sent < share; sent++) pool.execute(task);
        });
        threads[i].start();
      }
      for (Thread thread : threads) thread.join();
      close(pool);
    });
  }

  double roundTrips() throws Exception {
    ExecutorService pool = fixed();
    return secondsBeforeClosing(pool, () -> {
      for (int trip = 0; trip < operations; trip++) pool.submit(() -> 1).get();
    });
  }

  double cachedBursts() throws Exception {
    ExecutorService pool = Executors.newCachedThreadPool();
    return secondsBeforeClosing(pool, () -> {
      Future<?>[] burst = new Future<?>[BURST_SIZE];
      for (int sent = 0; sent < operations; sent += BURST_SIZE) {
        for (int i = 0; i < BURST_SIZE; i++) burst[i] = pool.submit(EMPTY);
        for (Future<?> future : burst) future.get();
      }
    });
  }

  double invokeAll() throws Exception {
    ExecutorService pool = fixed();
    List<Callable<Integer>> batch = Collections.nCopies(BATCH_SIZE, () -> 1);
    return secondsBeforeClosing(pool, () -> {
      for (int sent = 0; sent < operations; sent += BATCH_SIZE)
        require(pool.invokeAll(batch).get(BATCH_SIZE - 1).get() == 1);
    });
  }

  double removals() throws Exception {
    ThreadPoolExecutor pool = stalled();
    Runnable[] tasks = new Runnable[REMOVAL_QUEUE_LENGTH];
    for (int i = 0; i < tasks.length; i++) {
      tasks[i] = new Runnable() { // not a lambda, which would be one object every time
        @Override
        public void run() {}
      };
      pool.execute(tasks[i]);
    }
    return secondsBeforeClosing(pool, () -> {
      for (int removal = 0; removal < operations; removal++)
        require(pool.remove(tasks[removal * REMOVAL_STRIDE % REMOVAL_QUEUE_LENGTH]));
    });
  }

  double purge() throws Exception {
    ThreadPoolExecutor pool = stalled();
    for (int sent = 0; sent < operations; sent++) {
      Future<?> future = pool.submit(EMPTY);
      if (sent % 2 == 0) future.cancel(false);
    }
    return secondsBeforeClosing(pool, () -> {
      pool.purge();
      require(pool.getQueue().size() == operations / 2);
    });
  }

  double startAndClose() throws Exception {
    return secondsOf(() -> {
      for (int made = 0; made < operations; made++) {
        ThreadPoolExecutor pool = fixed();
        require(pool.prestartAllCoreThreads() == workers);
        close(pool);
      }
    });
  }

  long scattered(int index) { return index * 2_654_435_761L % operations; }

  double cancelledTimers() throws Exception {
    var pool = new ScheduledThreadPoolExecutor(workers);
    pool.setRemoveOnCancelPolicy(true);
    Future<?>[] timers = new Future<?>[operations];
    return secondsBeforeClosing(pool, () -> {
      for (int index = 0; index < operations; index++)
        timers[index] = pool.schedule(EMPTY, 3_600_000 + scattered(index), TimeUnit.MILLISECONDS);
      for (int index = 0; index < operations; index++) {
        timers[index].cancel(false);
        timers[index] = null;
      }
      require(pool.getQueue().isEmpty());
    });
  }

  double expiredTimers() throws Exception {
    var pool = new ScheduledThreadPoolExecutor(workers);
    return secondsOf(() -> {
      for (int index = 0; index < operations; index++)
        pool.schedule(EMPTY, 50 * scattered(index), TimeUnit.NANOSECONDS);
      close(pool);
    });
  }

  /** The seconds that the timed part took. */
  double run(String workload) throws Exception {
    return switch (workload) {
      case "empty" -> stream(fixed(), EMPTY);
      case "busy" -> stream(fixed(), TEN_MICROSECONDS);
      case "round-trip" -> roundTrips();
      case "array" -> stream(bounded(new ArrayBlockingQueue<>(ARRAY_CAPACITY)), EMPTY);
      case "synchronous" -> stream(bounded(new SynchronousQueue<>()), EMPTY);
      case "bursts" -> cachedBursts();
      case "invoke-all" -> invokeAll();
      case "remove" -> removals();
      case "purge" -> purge();
      case "cancelled-timers" -> cancelledTimers();
      case "expired-timers" -> expiredTimers();
      case "start" -> startAndClose();
      default -> throw new IllegalArgumentException("unknown workload: " + workload);
    };
  }
}
