package dev.ferrule;

import java.util.List;
import java.util.Map;

/**
 * Runs an {@link OnnxModel} again and again on the same buffers. It keeps what it is given, and
 * reads a tensor's elements anew on each run; a heap array is copied when it is set. Using one
 * runner from two threads at once is an error.
 */
public final class OnnxRunner implements AutoCloseable {
  private final Instance runner;
  private final PackedFunc setInput;
  private final PackedFunc setOutput;
  private final PackedFunc run;
  private final PackedFunc output;
  private final PackedFunc results;

  OnnxRunner(FerruleModule plugin, Instance runner) {
    this.runner = runner;
    setInput = plugin.function("Runner.set_input");
    setOutput = plugin.function("Runner.set_output");
    run = PackedFunc.runOf(plugin, "Runner.run", null);
    output = plugin.function("Runner.output");
    results = plugin.function("Runner.results");
  }

  /**
   * Binds an input.
   *
   * @param index the input's position
   * @param value its value, as for {@link PackedFunc}
   */
  public void setInput(int index, Object value) {
    setInput.call(runner, index, value);
  }

  /**
   * Binds an input.
   *
   * @param name the input's name
   * @param value its value, as for {@link PackedFunc}
   */
  public void setInput(String name, Object value) {
    setInput.call(runner, name, value);
  }

  /**
   * Has an output written to the caller's buffer.
   *
   * @param index the output's position
   * @param buffer a contiguous array that overlaps no input; null has each run allocate one
   */
  public void setOutput(int index, NDArray buffer) {
    setOutput.call(runner, index, buffer);
  }

  /**
   * Has an output written to the caller's buffer.
   *
   * @param name the output's name
   * @param buffer a contiguous array that overlaps no input; null has each run allocate one
   */
  public void setOutput(String name, NDArray buffer) {
    setOutput.call(runner, name, buffer);
  }

  /** Runs the model on the bound inputs. {@link Thread#interrupt} stops it. */
  public void run() {
    run.call(runner);
  }

  /**
   * Gives an output of the last run.
   *
   * @param index the output's position
   * @return its value, which the caller owns
   */
  public Object output(int index) {
    return output.call(runner, index);
  }

  /**
   * Gives an output of the last run.
   *
   * @param name the output's name
   * @return its value, which the caller owns
   */
  public Object output(String name) {
    return output.call(runner, name);
  }

  /** {@return the outputs of the last run by name, in order, which the caller owns} */
  public Map<String, Object> results() {
    return OnnxModel.byName(results.call(runner));
  }

  /** Lets go of the buffers and the model. */
  @Override
  public void close() {
    runner.close();
    List.of(setInput, setOutput, run, output, results).forEach(PackedFunc::close);
  }
}
