package dev.ferrule;

import dev.ferrule.internal.array.ArrayView;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.ndarray.internal.DenseArray;
import java.io.Serial;

/**
 * A tensor whose dtype has no class of its own, such as a float8 or a vector type. It can be
 * sliced, copied, passed and exported, and {@link #asByteBuffer} shows its bytes.
 *
 * <p>A generated class whose dtype is left open extends this too. Its views, such as {@code get()},
 * are of the class of its actual dtype.
 */
public non-sealed class TOpaque extends NDArray {
  @Serial private static final long serialVersionUID = 1L;

  TOpaque(ArrayView view) {
    super(view);
  }

  /**
   * For generated subclasses: makes this another face of {@code array}, with its lifetime.
   *
   * @param array the tensor as the runtime gave it
   */
  protected TOpaque(NDArray array) {
    super(array.view);
  }

  /**
   * Copies a tensor into {@code get(coordinates)}, whose dtype and shape it must have.
   *
   * @param source what to copy
   * @param coordinates one for each of the first axes
   */
  public final void set(NDArray source, long... coordinates) {
    get(coordinates).view.assign(source.view);
  }

  @Override
  final DenseArray<?, ?> dense(Frame frame) {
    view.borrow(frame); // Refuses a dtype that has no class of its own.
    return plain(view).dense(frame);
  }
}
