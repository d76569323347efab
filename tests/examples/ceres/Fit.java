import ceres.CeresModule;
import ceres.CostFunction;
import ceres.HuberLoss;
import ceres.IterationCallback;
import ceres.IterationSummary;
import ceres.LinearSolverType;
import ceres.LossFunction;
import ceres.NormalPrior;
import ceres.Problem;
import ceres.Rho;
import ceres.ScaledLoss;
import ceres.SolverOptions;
import ceres.Summary;
import ceres.Verdict;
import dev.ferrule.Ferrule;
import dev.ferrule.TFloat64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Fits y = exp(a x + b) + c, and prints a, b, c, the cost and the iterations. */
final class Fit {
  private static final SolverOptions OPTIONS =
      SolverOptions.builder()
          .linearSolverType(LinearSolverType.DENSE_QR)
          .functionTolerance(1e-9)
          .build();
  private static final SolverOptions THREADED = OPTIONS.toBuilder().numThreads(2).build();
  private static final Runnable NOTHING = () -> {};
  private static final RuntimeException MINE = new UnsupportedOperationException();
  private static final Runnable FAIL =
      () -> {
        throw MINE;
      };

  private final TFloat64 curve = TFloat64.ofShape(2);
  private final TFloat64 offset = TFloat64.ofShape(1);
  private final Problem problem = new Problem();

  /** Only the problem holds the cost functions and the loss. */
  private Fit(LossFunction loss, Runnable visit, int points) {
    for (int i = 0; i < points; i++) {
      problem.addResidualBlock(new Point(i, visit), List.of(curve, offset), loss);
    }
  }

  private Fit(LossFunction loss) {
    this(loss, NOTHING, 100);
  }

  public static void main(String[] args) throws InterruptedException {
    fits();
    errors();
    stops();
    loop();
    for (int tries = 0; tries < 200 && Ferrule.live().objects() > 0; tries++) {
      System.gc();
      Thread.sleep(50);
    }
    System.out.println("alive: " + Ferrule.live().objects());
  }

  private static void fits() {
    new Fit(null).show("plain", OPTIONS);
    Fit huber;
    try (LossFunction loss = new HuberLoss(0.2)) {
      huber = new Fit(loss);
    }
    huber.show("huber", OPTIONS);
    new Fit(new Logarithm(NOTHING)).show("own loss", OPTIONS);
    new Fit(new ScaledLoss(new Logarithm(NOTHING), 2), onWorker(NOTHING), 100)
        .show("threads", THREADED);
    Fit prior = new Fit(null);
    TFloat64 weights = TFloat64.copyOf(new double[][] {{30, 10}, {0, 20}});
    prior.problem.addResidualBlock(
        new NormalPrior(weights, new double[] {0.2, 0.4}), List.of(prior.curve));
    prior.show("prior", OPTIONS);
    Fit fixed = new Fit(null);
    fixed.problem.setConstant(fixed.offset);
    fixed.show("fixed", OPTIONS);
  }

  private static void errors() {
    Fit again = new Fit(null);
    Stream<RuntimeException> found =
        Stream.of(
            new Fit(null, FAIL, 100).failure(OPTIONS),
            new Fit(null, onWorker(FAIL), 100).failure(THREADED),
            new Fit(new ScaledLoss(new Logarithm(onWorker(FAIL)), 2)).failure(THREADED),
            again.failure(OPTIONS, new Watcher(FAIL)));
    System.out.println("own errors: " + found.filter(error -> error == MINE).count());
    again.show("after an error", OPTIONS);
  }

  private static void stops() {
    Fit fit = new Fit(null);
    Watcher interrupter = new Watcher(Thread.currentThread()::interrupt);
    require(fit.failure(OPTIONS, interrupter) instanceof CancellationException);
    require(Thread.interrupted());

    CompletableFuture<CompletableFuture<Summary>> solving = new CompletableFuture<>();
    CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
    Watcher canceller = new Watcher(() -> cancelled.complete(solving.join().cancel(true)));
    solving.complete(CeresModule.solveAsync(fit.problem, OPTIONS, List.of(canceller)));
    require(cancelled.join());
    // This waits for the problem, and so for the end of that call.
    fit.show("after a stop", OPTIONS);
    System.out.println("stopped at: " + interrupter.last + " " + canceller.last);
  }

  private static void loop() {
    SolverOptions brief = THREADED.toBuilder().maxNumIterations(3).build();
    for (int turn = 0; turn < 300; turn++) {
      try (Problem problem =
          new Fit(new ScaledLoss(new Logarithm(NOTHING), 2), NOTHING, 5).problem) {
        CeresModule.solve(problem, brief);
      }
      require(new Fit(null, FAIL, 2).failure(THREADED) == MINE);
    }
  }

  private void show(String name, SolverOptions options) {
    System.gc();
    Summary summary = CeresModule.solve(problem, options);
    System.out.printf(
        "%s: %s %s %s %s %s%n",
        name,
        curve.getDouble(0),
        curve.getDouble(1),
        offset.getDouble(0),
        summary.finalCost(),
        summary.iterations().size());
    problem.close();
  }

  private RuntimeException failure(SolverOptions options, IterationCallback... callbacks) {
    try {
      CeresModule.solve(problem, options, List.of(callbacks));
      return null;
    } catch (RuntimeException error) {
      return error;
    }
  }

  /** Acts on Ceres's threads. The caller's waits for one, so that it cannot do all the work. */
  private static Runnable onWorker(Runnable action) {
    Thread caller = Thread.currentThread();
    CompletableFuture<Void> arrived = new CompletableFuture<Void>().orTimeout(1, TimeUnit.MINUTES);
    return () -> {
      if (Thread.currentThread() != caller) {
        arrived.complete(null);
        action.run();
      }
      arrived.join();
    };
  }

  private static void require(boolean condition) {
    if (!condition) {
      throw new AssertionError();
    }
  }

  private static final class Point extends CostFunction {
    private final double x;
    private final double y;
    private final Runnable visit;

    Point(int i, Runnable visit) {
      super(1, new int[] {2, 1});
      this.visit = visit;
      x = i / 20.0;
      y = Math.exp(0.3 * x + 0.1) + 0.5 + 0.1 * Math.sin(37 * i) + (i % 17 == 0 ? 3 : 0);
    }

    @Override
    public boolean evaluate(
        List<TFloat64> parameters, TFloat64 residuals, List<Optional<TFloat64>> jacobians) {
      visit.run();
      double growth = Math.exp(parameters.get(0).getDouble(0) * x + parameters.get(0).getDouble(1));
      residuals.setDouble(growth + parameters.get(1).getDouble(0) - y, 0);
      jacobians.get(0).ifPresent(row -> row.write(new double[] {growth * x, growth}));
      jacobians.get(1).ifPresent(row -> row.setDouble(1, 0, 0));
      return true;
    }
  }

  private static final class Logarithm extends LossFunction {
    private final Runnable visit;

    Logarithm(Runnable visit) {
      this.visit = visit;
    }

    @Override
    public Rho evaluate(double squaredNorm) {
      visit.run();
      double total = 1 + squaredNorm;
      return new Rho(Math.log(total), 1 / total, -1 / (total * total));
    }
  }

  /** Acts after the second iteration, and notes the last. */
  private static final class Watcher extends IterationCallback {
    private final Runnable action;
    private volatile int last;

    Watcher(Runnable action) {
      this.action = action;
    }

    @Override
    public Verdict call(IterationSummary summary) {
      last = summary.iteration();
      if (last == 2) {
        action.run();
      }
      return Verdict.PROCEED;
    }
  }
}
