package dev.ferrule;

import java.io.Serial;
import java.io.Serializable;

/** An object without a generated class that an object stream can hold. */
@SuppressWarnings("serial") // A stream holds only its replacement.
final class SerialInstance extends Instance implements Serializable {
  SerialInstance(Instance plain) {
    super(plain);
  }

  @Serial
  private Object writeReplace() {
    return new SerialForm(this);
  }
}
