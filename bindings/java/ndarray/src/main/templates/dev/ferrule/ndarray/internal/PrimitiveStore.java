// #each primitives
package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.$Type$DataLayout;
import dev.ferrule.ndarray.DataBuffer;

/** A store of {@code $type$} elements. */
public abstract class $Type$Store extends Store<$Boxed$> {
  private $Type$Store(Object memory) {
    super(memory);
  }

  /** Returns a zeroed store on the heap. */
  public static $Type$Store allocate(long size) {
    if (size <= MAX_ARRAY_LENGTH) {
      return of(new $type$[arrayLength(size)]);
    }
    $Type$Store[] pieces = Pieces.allocate(size, $Type$Store[]::new, $Type$Store::allocate);
    return new InPieces(pieces, Pieces.SHIFT, new Object());
  }

  /** Returns a store over an array. */
  public static $Type$Store of($type$[] array) {
    return new InArray(array);
  }

  /** Returns a store that presents a buffer through a layout. */
  public static <S extends DataBuffer<?>> $Type$Store of($Type$DataLayout<S> layout, S stored) {
    int width = layout.width();
    return new $Type$Store(Window.of((DataBuffer<?>) stored).store().memory) {
      @Override
      public $type$ get(long offset) {
        return layout.read$Type$(stored, offset * width);
      }

      @Override
      public void set($type$ value, long offset) {
        layout.write$Type$(stored, value, offset * width);
      }
    };
  }

  /** Returns an element. */
  public abstract $type$ get(long offset);

  /** Sets an element. */
  public abstract void set($type$ value, long offset);

  @Override
  public final $Boxed$ getObject(long offset) {
    return get(offset);
  }

  @Override
  public final void setObject($Boxed$ value, long offset) {
    set(value, offset);
  }

  @Override
  final Store<$Boxed$> scratch(long size) {
    return allocate(size);
  }

  @Override
  final Store<$Boxed$> over(Object array) {
    if (array instanceof $type$[] values) {
      return of(values);
    }
    if (array instanceof $Boxed$[]) {
      return super.over(array);
    }
    throw new IllegalArgumentException(
        "expected $type$[], got " + array.getClass().getSimpleName());
  }

  @Override
  final void copy(
      Store<$Boxed$> source, long from, long fromStep, long to, long toStep, long count) {
    if (!(source instanceof $Type$Store store)) {
      super.copy(source, from, fromStep, to, toStep, count);
    } else if (fromStep == 1 && toStep == 1) {
      copyBlock(store, from, to, count);
    } else if (store instanceof InArray one && this instanceof InArray other) {
      other.copyEach(one.array, (int) from, (int) fromStep, (int) to, (int) toStep, (int) count);
    } else {
      copyEach(store, from, fromStep, to, toStep, count);
    }
  }

  private void copyEach(
      $Type$Store source, long from, long fromStep, long to, long toStep, long count) {
    for (long i = 0; i < count; i++) {
      set(source.get(from + i * fromStep), to + i * toStep);
    }
  }

  /** Copies neighbouring elements, by a bulk copy wherever the JDK has one. */
  private void copyBlock($Type$Store source, long from, long to, long count) {
    if (source instanceof InPieces || this instanceof InPieces) {
      for (long done = 0; done < count; ) {
        long read = from + done;
        long write = to + done;
        long length = Math.min(count - done, Math.min(source.room(read), room(write)));
        piece(write).copyBlock(source.piece(read), source.within(read), within(write), length);
        done += length;
      }
    } else if (source instanceof InArray one && this instanceof InArray other) {
      System.arraycopy(one.array, (int) from, other.array, (int) to, (int) count);
      // #if nio
    } else if (source instanceof InArray one && this instanceof InBuffer other) {
      other.buffer.put((int) to, one.array, (int) from, (int) count);
    } else if (source instanceof InBuffer one && this instanceof InArray other) {
      one.buffer.get((int) from, other.array, (int) to, (int) count);
    } else if (source instanceof InBuffer one && this instanceof InBuffer other) {
      other.buffer.put((int) to, one.buffer, (int) from, (int) count);
      // #endif
    } else {
      copyEach(source, from, 1, to, 1, count);
    }
  }

  /** Returns the piece that holds an offset. Most stores are one piece. */
  $Type$Store piece(long offset) {
    return this;
  }

  /** Returns an offset within its piece. */
  long within(long offset) {
    return offset;
  }

  /** Returns how many elements a piece can have from an offset on. */
  long room(long offset) {
    return Long.MAX_VALUE;
  }

  private static final class InArray extends $Type$Store {
    private final $type$[] array;

    InArray($type$[] array) {
      super(array);
      this.array = array;
    }

    @Override
    public $type$ get(long offset) {
      return array[(int) offset];
    }

    @Override
    public void set($type$ value, long offset) {
      array[(int) offset] = value;
    }

    @Override
    boolean canMove(Store<$Boxed$> source) {
      return source instanceof InArray;
    }

    void copyEach($type$[] source, int from, int fromStep, int to, int toStep, int count) {
      for (int i = 0; i < count; i++) {
        array[to + i * toStep] = source[from + i * fromStep];
      }
    }
  }

  private static final class InPieces extends $Type$Store {
    private final $Type$Store[] pieces;
    private final int shift;

    InPieces($Type$Store[] pieces, int shift, Object memory) {
      super(memory);
      this.pieces = pieces;
      this.shift = shift;
    }

    @Override
    public $type$ get(long offset) {
      return piece(offset).get(within(offset));
    }

    @Override
    public void set($type$ value, long offset) {
      piece(offset).set(value, within(offset));
    }

    @Override
    $Type$Store piece(long offset) {
      return pieces[(int) (offset >>> shift)];
    }

    @Override
    long within(long offset) {
      return offset & (1L << shift) - 1;
    }

    @Override
    long room(long offset) {
      return (1L << shift) - within(offset);
    }
  }

  // #if nio
  /** Returns a zeroed store in direct buffers. */
  public static $Type$Store allocateDirect(long size) {
    Object memory = new Object();
    $Type$Store[] pieces =
        Pieces.allocate(
            size,
            $Type$Store[]::new,
            length -> new InBuffer(typed(Pieces.direct(length * $Boxed$.BYTES)), memory));
    return pieces.length == 1 ? pieces[0] : new InPieces(pieces, Pieces.SHIFT, memory);
  }

  /** Returns a store over an NIO buffer whose position and limit no one else can change. */
  public static $Type$Store of(java.nio.$Type$Buffer buffer) {
    return new InBuffer(buffer, memoryOf(buffer));
  }

  /** Returns a buffer over the remaining bytes of a caller's pieces. */
  public static $Type$Window windowOver(java.nio.ByteBuffer[] bytes) {
    long size = Pieces.check(bytes, $Boxed$.BYTES);
    $Type$Store[] pieces = new $Type$Store[bytes.length];
    boolean readOnly = false;
    for (int i = 0; i < bytes.length; i++) {
      pieces[i] = new InBuffer(typed(bytes[i]), memoryOf(bytes[i]));
      readOnly |= bytes[i].isReadOnly();
    }
    int shift = Integer.numberOfTrailingZeros(bytes[0].remaining() / $Boxed$.BYTES);
    $Type$Store store =
        pieces.length == 1 ? pieces[0] : new InPieces(pieces, shift, Pieces.memoryOf(pieces));
    return new $Type$Window(store, 0, size, readOnly);
  }

  private static java.nio.$Type$Buffer typed(java.nio.ByteBuffer bytes) {
    return bytes.$nio$();
  }

  private static final class InBuffer extends $Type$Store {
    private final java.nio.$Type$Buffer buffer;

    InBuffer(java.nio.$Type$Buffer buffer, Object memory) {
      super(memory);
      this.buffer = buffer;
    }

    @Override
    public $type$ get(long offset) {
      return buffer.get((int) offset);
    }

    @Override
    public void set($type$ value, long offset) {
      buffer.put((int) offset, value);
    }

    @Override
    boolean canMove(Store<$Boxed$> source) {
      return source instanceof InBuffer other && buffer.isDirect() && other.buffer.isDirect();
    }
  }
  // #endif
}
