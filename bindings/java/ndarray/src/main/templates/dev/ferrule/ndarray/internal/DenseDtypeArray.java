// #each dtypes if primitive
package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.$Dtype$Array;
import dev.ferrule.ndarray.Shape;
import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectOutput;
import java.io.Serial;

/** A dense array of $dtype$. */
public final class Dense$Dtype$Array extends DenseArray<$Boxed$, $Dtype$Array>
    implements $Dtype$Array {
  @Serial private static final long serialVersionUID = 1L;

  private final transient $Type$Store store;

  /** Makes a view of a store, which must hold every offset of the geometry. */
  public Dense$Dtype$Array($Type$Store store, Geometry geometry, boolean readOnly) {
    super(geometry, readOnly);
    this.store = store;
  }

  @Override
  public $type$ get$Type$(long... coordinates) {
    return store.get(geometry.offsetOf(coordinates));
  }

  @Override
  public void set$Type$($type$ value, long... coordinates) {
    checkWritable(isReadOnly());
    store.set(value, geometry.offsetOf(coordinates));
  }

  @Override
  public String dtypeName() {
    return "$dtype$";
  }

  @Override
  Store<$Boxed$> store() {
    return store;
  }

  @Override
  $Dtype$Array view(Geometry geometry, boolean readOnly) {
    return new Dense$Dtype$Array(store, geometry, readOnly);
  }

  @Override
  $Dtype$Array allocate(Shape shape) {
    return $Dtype$Array.ofShape(shape);
  }

  @Override
  Class<?> type() {
    return $Dtype$Array.class;
  }

  @Override
  void writeElement(ObjectOutput out, long offset) throws IOException {
    out.write$Type$(store.get(offset));
  }

  @Override
  void readElement(ObjectInput in, long offset) throws IOException {
    store.set(in.read$Type$(), offset);
  }

  // #if unsigned
  @Override
  String format($Boxed$ value) {
    return Long.toUnsignedString(value & -1L >>> Long.SIZE - $Boxed$.SIZE);
  }
  // #endif
}
