import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * Usage: JdkTimers FILE [without-departure-28]. Gives the JDK each command that scripts.cpp has
 * printed, and exits 1 at the first answer that differs. The lines marked with a departure's number
 * do by hand what the library does by itself.
 */
public final class JdkTimers {
  static final class Planned extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private static final TimeUnit HOURS = TimeUnit.HOURS;
  private static boolean followsDeparture28;

  private final ScheduledThreadPoolExecutor pool;
  private final List<ScheduledFuture<?>> futures = new ArrayList<>();
  private final List<Integer> ran = new CopyOnWriteArrayList<>();
  private volatile int holder = -1;

  JdkTimers(int core) {
    pool = new ScheduledThreadPoolExecutor(core);
    pool.setMaximumPoolSize(1);
  }

  private Runnable counting(int last) {
    int task = futures.size();
    int[] runs = {0};
    return () -> {
      ran.add(task);
      if (++runs[0] == last) throw new Planned();
    };
  }

  private Runnable holding() {
    int task = futures.size();
    return () -> {
      ran.add(task);
      holder = task;
      while (holder == task && !Thread.currentThread().isInterrupted()) Thread.yield();
      holder = -1;
    };
  }

  private static Field field(Object owner, String name) throws Exception {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  /** The JDK's clock cannot be moved, so this moves every task's time back instead. */
  private void advance(int hours) throws Exception {
    Object queue = pool.getQueue();
    Lock lock = (Lock) field(queue, "lock").get(queue);
    lock.lock();
    for (Object task : futures) {
      Field time = field(task, "time");
      time.setLong(task, time.getLong(task) - HOURS.toNanos(hours));
    }
    ((Condition) field(queue, "available").get(queue)).signalAll();
    lock.unlock();
  }

  private Object perform(String verb, int first, int second, int third) throws Exception {
    switch (verb) {
      case "schedule" -> futures.add(pool.schedule(counting(second), first, HOURS));
      case "submit" -> futures.add((ScheduledFuture<?>) pool.submit(counting(first)));
      case "hold" -> futures.add(pool.schedule(holding(), first, HOURS));
      case "rate", "delay" -> {
        Runnable task = counting(third);
        futures.add(verb.equals("rate") ? pool.scheduleAtFixedRate(task, first, second, HOURS)
                                        : pool.scheduleWithFixedDelay(task, first, second, HOURS));
      }
      case "cancel" -> {
        boolean cancelled = futures.get(first).cancel(false);
        if (cancelled && pool.isShutdown() && followsDeparture28)
          pool.remove((Runnable) futures.get(first));
        return cancelled;
      }
      case "remove" -> {
        boolean removed = pool.remove((Runnable) futures.get(first));
        if (removed) futures.get(first).cancel(false); // departure 2
        return removed;
      }
      case "shutdown_now" -> {
        List<Runnable> returned = pool.shutdownNow();
        for (Runnable task : returned) ((Future<?>) task).cancel(false); // departure 2
        pool.awaitTermination(1, HOURS);
        return returned.stream().map(futures::indexOf).sorted().toList();
      }
      case "advance" -> advance(first);
      case "release" -> holder = -1;
      case "purge" -> pool.purge();
      case "shutdown" -> pool.shutdown();
      case "continue_periodic" ->
        pool.setContinueExistingPeriodicTasksAfterShutdownPolicy(first != 0);
      case "execute_delayed" -> pool.setExecuteExistingDelayedTasksAfterShutdownPolicy(first != 0);
      case "remove_on_cancel" -> pool.setRemoveOnCancelPolicy(first != 0);
      default -> throw new UnsupportedOperationException(verb);
    }
    return "";
  }

  private boolean isAtRest() {
    if (holder >= 0) return true;
    var due = futures.stream().filter(task -> task.getDelay(TimeUnit.NANOSECONDS) <= 0).toList();
    List<Object> waiting = Arrays.asList(pool.getQueue().toArray());
    return futures.stream().allMatch(
        task -> waiting.contains(task) ? !due.contains(task) : task.isDone())
        && pool.getActiveCount() == 0;
  }

  private static Object describe(ScheduledFuture<?> future) throws InterruptedException {
    if (!future.isDone()) return Math.round(future.getDelay(TimeUnit.SECONDS) / 3600.0);
    try {
      future.get();
      return "returned";
    } catch (CancellationException cancelled) {
      return "cancelled";
    } catch (ExecutionException thrown) {
      return "threw";
    }
  }

  private String answer(String verb, int[] numbers) throws Exception {
    Object result;
    try {
      result = perform(verb, numbers[0], numbers[1], numbers[2]);
    } catch (RejectedExecutionException rejected) {
      result = "rejected";
    } catch (IllegalArgumentException invalid) {
      result = "invalid";
    }
    while (!isAtRest()) Thread.yield();
    if (pool.isShutdown() && holder < 0 && pool.getQueue().isEmpty())
      pool.awaitTermination(1, HOURS);
    List<Object> states = new ArrayList<>();
    for (ScheduledFuture<?> future : futures) states.add(describe(future));
    String answer = result + " ran " + ran + " queue "
        + pool.getQueue().stream().sorted().map(futures::indexOf).toList() + " futures " + states
        + " shut down " + pool.isShutdown() + " terminated " + pool.isTerminated();
    ran.clear();
    return answer;
  }

  record Ranked(Runnable task, int priority, int arrival) implements Runnable {
    @Override public void run() { task.run(); }
  }

  /** The JDK's priority queue sees neither a submitted task's priority nor the order of arrival. */
  private static String complete(int[] priorities) throws Exception {
    Comparator<Runnable> order = Comparator.comparing(task -> (Ranked) task,
        Comparator.comparing(Ranked::priority).reversed().thenComparing(Ranked::arrival));
    var pool = new ThreadPoolExecutor(1, 1, 0, HOURS, new PriorityBlockingQueue<>(1, order));
    int[] arrivals = {0};
    var service = new ExecutorCompletionService<Integer>(
        task -> pool.execute(new Ranked(task, priorities[arrivals[0]], arrivals[0]++)));
    var gate = new CompletableFuture<Void>();
    pool.execute(gate::join);
    for (int index = 0; index < priorities.length; index++) {
      int task = index;
      service.submit(() -> {
        if (task % 3 == 2) throw new Planned();
        return task;
      });
    }
    String answer = service.poll() != null ? "early" : "";
    gate.complete(null);
    for (int left = priorities.length; left > 0; left--) {
      try {
        answer += " " + service.take().get();
      } catch (ExecutionException thrown) {
        answer += " threw";
      }
    }
    pool.shutdown();
    return answer;
  }

  public static void main(String[] arguments) throws Exception {
    followsDeparture28 = arguments.length == 1;
    List<String> lines = Files.readAllLines(Path.of(arguments[0]));
    JdkTimers session = null;
    int scriptStart = 0;
    for (int index = 0; index < lines.size(); index++) {
      String[] halves = lines.get(index).split("\t", 2);
      String[] words = halves[0].split(" ");
      int[] numbers = Arrays.stream(words).skip(1).mapToInt(Integer::parseInt).toArray();
      if (words[0].equals("new")) {
        if (session != null) session.pool.shutdownNow();
        session = new JdkTimers(numbers[0]);
        scriptStart = index;
        continue;
      }
      String answer =
          words[0].equals("complete") ? complete(numbers) : session.answer(words[0], numbers);
      if (answer.equals(halves[1])) continue;
      lines.subList(scriptStart, index + 1).forEach(System.out::println);
      System.out.println("The JDK answers\t" + answer);
      System.exit(1);
    }
    System.out.printf("Java %s agrees on %d commands%n", Runtime.version(), lines.size());
    System.exit(lines.isEmpty() ? 1 : 0);
  }
}
