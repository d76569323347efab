package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.TypedArray;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serial;
import java.io.Serializable;

/** What an object stream holds in place of an array. This class's name is part of the format. */
final class SerialArray implements Serializable {
  @Serial private static final long serialVersionUID = 1L;

  private static final int FORMAT = 1;

  private transient DenseArray<?, ?> array;

  SerialArray(DenseArray<?, ?> array) {
    this.array = array.isContiguous() ? array : (DenseArray<?, ?>) array.copy();
  }

  /**
   * Writes the format's version as a byte, the interface of the dtype, the shape, and the elements
   * in row-major order, each as the type that Java holds it in.
   */
  @Serial
  private void writeObject(ObjectOutputStream out) throws IOException {
    out.defaultWriteObject();
    out.writeByte(FORMAT);
    out.writeObject(array.type());
    out.writeObject(array.shape());
    long origin = array.geometry.origin();
    for (long i = 0, size = array.size(); i < size; i++) {
      array.writeElement(out, origin + i);
    }
  }

  @Serial
  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    int format = in.readUnsignedByte();
    if (format != FORMAT) {
      throw new InvalidObjectException(
          "the array has format " + format + ": use a newer dev.ferrule:ferrule-ndarray");
    }
    array = allocate(in.readObject(), in.readObject());
    for (long i = 0, size = array.size(); i < size; i++) {
      array.readElement(in, i);
    }
  }

  @Serial
  private Object readResolve() {
    return array;
  }

  private static DenseArray<?, ?> allocate(Object type, Object shape) throws IOException {
    try {
      Class<?> dtype = ((Class<?>) type).asSubclass(TypedArray.class);
      return (DenseArray<?, ?>) dtype.getMethod("ofShape", Shape.class).invoke(null, shape);
    } catch (ReflectiveOperationException | RuntimeException e) {
      String message = "cannot make an array of " + type + " with shape " + shape;
      throw (IOException) new InvalidObjectException(message).initCause(e);
    }
  }
}
