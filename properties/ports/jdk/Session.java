import java.util.List;
import java.util.Map;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/** One pool, its tasks and its clients. */
final class Session extends ThreadPoolExecutor {
  /** What a task or a hook throws on request. */
  static final class Planned extends RuntimeException {
    private static final long serialVersionUID = 1;
    Planned() { super(null, null, false, false); }
  }

  final class Task implements Runnable {
    final String name;
    final CountDownLatch handedOver = new CountDownLatch(1);
    volatile Runnable queued = this; // what the pool knows it as
    volatile boolean accepted;
    int handlerDepth;

    Task(String name) { this.name = name; }
    @Override public String toString() { return name; }

    @Override public void run() {
      monitor.log("start " + name);
      boolean returned = runScript(setup.tasks().get(name));
      if (Thread.currentThread().isInterrupted()) monitor.log("interrupted " + name);
      monitor.log((returned ? "ran " : "threw ") + name);
      if (!returned) throw new Planned();
    }

    Future<?> future() { return accepted && queued instanceof Future<?> future ? future : null; }
  }

  final Monitor monitor;
  private final JdkPort.Request setup;
  private final Map<String, Task> tasks = new ConcurrentHashMap<>();
  private final Map<String, CountDownLatch> gates = new ConcurrentHashMap<>();
  private final AtomicInteger factoryCalls = new AtomicInteger();

  Session(JdkPort.Request setup) { this(setup, new Monitor(setup.pause())); }

  private Session(JdkPort.Request setup, Monitor monitor) {
    super(setup.core(), setup.max(), setup.keep_alive(), TimeUnit.SECONDS,
        new WatchedQueue(switch (setup.queue()) {
          case "array" -> new ArrayBlockingQueue<>(setup.capacity());
          case "linked" ->
            new LinkedBlockingQueue<>(setup.capacity() > 0 ? setup.capacity() : Integer.MAX_VALUE);
          default -> new SynchronousQueue<>();
        }, monitor));
    this.setup = setup;
    this.monitor = monitor;
    setup.tasks().keySet().forEach(name -> tasks.put(name, new Task(name)));
    allowCoreThreadTimeOut(setup.core_timeout());
    setPolicy(setup.policy());
    setThreadFactory(worker -> {
      int call = factoryCalls.incrementAndGet();
      monitor.pause("factory");
      hook("factory " + call);
      if (setup.no_thread().contains("factory " + call)) return null;
      return monitor.new Actor("worker " + call, () -> { monitor.pause("begin"); worker.run(); });
    });
  }

  private void setPolicy(String name) {
    RejectedExecutionHandler policy = switch (name) {
      case "abort" -> new AbortPolicy();
      case "caller-runs" -> new CallerRunsPolicy();
      case "discard" -> new DiscardPolicy();
      default -> new DiscardOldestPolicy();
    };
    setRejectedExecutionHandler((refused, pool) -> {
      int depth = ++tasks.get(refused.toString()).handlerDepth;
      if (depth == 1) monitor.log("refused " + refused);
      if (depth > 20) throw new StackOverflowError();
      policy.rejectedExecution(refused, pool);
    });
  }

  private void hook(String event) {
    monitor.log(event);
    if (!monitor.abandoned && setup.fail().contains(event)) throw new Planned();
  }

  @Override protected <T> RunnableFuture<T> newTaskFor(Runnable task, T value) {
    FutureTask<T> future = new FutureTask<>(task, value) {
      @Override public String toString() { return task.toString(); }
    };
    ((Task) task).queued = future;
    return future;
  }

  @Override protected void beforeExecute(Thread thread, Runnable task) {
    monitor.pause("before");
    hook("before " + task);
  }

  @Override protected void afterExecute(Runnable task, Throwable thrown) {
    monitor.pause("after");
    if (thrown != null) monitor.log("after-exception " + task);
    hook("after " + task);
  }

  @Override protected void terminated() { hook("terminated"); }

  void startClient(String name, List<String> steps) {
    monitor.new Actor(name, () -> { runScript(steps); monitor.log("finished " + name); }).start();
  }

  /** Returns false if the script ended in `throw`. */
  private boolean runScript(List<String> steps) {
    for (String step : steps) {
      monitor.pause(step);
      if (step.equals("throw")) return false;
      step(step);
    }
    return true;
  }

  void step(String step) {
    String result;
    try {
      String[] words = step.split(" ");
      result = String.valueOf(perform(words[0], words.length > 1 ? words[1] : ""));
    } catch (RejectedExecutionException e) { result = "rejected";
    } catch (IllegalArgumentException e) { result = "invalid";
    } catch (InterruptedException e) { result = "interrupted";
    } catch (CancellationException e) { result = "cancelled";
    } catch (Planned | ExecutionException e) { result = "threw";
    } catch (StackOverflowError e) { result = "overflow";
    } catch (Exception e) { result = e.toString(); }
    if (!result.isEmpty()) monitor.log(step + ": " + result);
    if (step.startsWith("hold") && !result.isEmpty() && !monitor.abandoned) step(step);
  }

  private Object perform(String verb, String argument) throws Exception {
    Task task = tasks.get(argument);
    switch (verb) {
      case "execute", "submit" -> {
        try {
          if (verb.equals("submit")) submit(task); else execute(task);
          task.accepted = true;
        } finally {
          task.handedOver.countDown();
        }
      }
      case "get", "cancel", "cancel_interrupt" -> {
        pass(task.handedOver);
        Future<?> future = task.future();
        if (future == null) return "none";
        if (!verb.equals("get")) return future.cancel(verb.equals("cancel_interrupt"));
        monitor.block(() -> !future.isDone(), future::get);
        return "value";
      }
      case "remove" -> { return task.accepted ? remove(task.queued) : "none"; }
      case "purge" -> purge();
      case "shutdown" -> shutdown();
      case "shutdown_now" -> {
        return shutdownNow().stream().map(String::valueOf).collect(Collectors.joining(" "));
      }
      case "await" ->
        monitor.block(() -> !isTerminated(), () -> awaitTermination(1, TimeUnit.DAYS));
      case "set_core" -> setCorePoolSize(Integer.parseInt(argument));
      case "set_max" -> setMaximumPoolSize(Integer.parseInt(argument));
      case "set_keep_alive" -> setKeepAliveTime(Integer.parseInt(argument), TimeUnit.SECONDS);
      case "set_policy" -> setPolicy(argument);
      case "core_timeout" -> allowCoreThreadTimeOut(argument.equals("on"));
      case "prestart" -> { return prestartCoreThread(); }
      case "prestart_all" -> { return prestartAllCoreThreads(); }
      case "open" -> gate(argument).countDown();
      case "wait", "hold" -> { if (Monitor.self() != null) pass(gate(argument)); }
      case "wait_interrupt" -> pass(new CountDownLatch(1));
      case "interrupt_self" -> Thread.currentThread().interrupt();
      case "advance" -> monitor.advance(Integer.parseInt(argument));
      case "spin" -> {
        long end = System.nanoTime() + 1000L * Integer.parseInt(argument);
        while (System.nanoTime() < end) Thread.onSpinWait();
      }
      default -> throw new UnsupportedOperationException(verb);
    }
    return "";
  }

  private CountDownLatch gate(String name) {
    return gates.computeIfAbsent(name, key -> new CountDownLatch(1));
  }

  private void pass(CountDownLatch gate) throws Exception {
    if (gate.getCount() > 0)
      monitor.block(() -> gate.getCount() > 0, () -> {
        gate.await();
        return null;
      });
  }

  Map<String, Object> awaitRest() throws InterruptedException {
    Map<String, Object> reply = monitor.awaitRest();
    reply.put("state", isTerminated() ? "terminated" : isTerminating() ? "terminating" : "running");
    reply.put("workers", getPoolSize());
    reply.put("active", getActiveCount());
    reply.put("largest", getLargestPoolSize());
    reply.put("completed", getCompletedTaskCount());
    reply.put("queue", getQueue().stream().map(String::valueOf).toList());
    reply.put("done", tasks.values()
                          .stream()
                          .filter(task -> task.future() != null && task.future().isDone())
                          .map(String::valueOf)
                          .toList());
    return reply;
  }

  void abandon() {
    monitor.abandon();
    shutdownNow();
  }
}
