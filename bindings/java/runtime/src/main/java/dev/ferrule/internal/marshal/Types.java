package dev.ferrule.internal.marshal;

import dev.ferrule.FerruleException;
import dev.ferrule.internal.call.Errors;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;
import dev.ferrule.internal.lifetime.Handle;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** What Java knows of each ferrule_type. Types are never freed, so nothing here goes stale. */
public final class Types {
  /**
   * A declared type, as the module that defines it has it.
   *
   * @param module that module, which is never freed
   * @param base the type of its base class, or 0
   * @param fields the names of a record's fields
   * @param values the names of an enum's values
   * @param flags whether those may be combined
   */
  public record Declaration(
      int type,
      String key,
      String name,
      long module,
      int base,
      List<String> fields,
      Map<Long, String> values,
      boolean flags) {
    /** Its base class, or null. */
    public Declaration parent() {
      return declarationOrNull(base);
    }
  }

  private static final Map<Integer, Declaration> DECLARATIONS = new ConcurrentHashMap<>();
  private static final Map<Integer, UnaryOperator<Object>> SUBCLASSES = new ConcurrentHashMap<>();
  private static final Map<Integer, Function<String, ? extends Throwable>> EXCEPTIONS =
      new ConcurrentHashMap<>();

  private Types() {}

  /** Has the instances or arrays of a type arrive as a generated class. The first one stays. */
  public static void addSubclass(int type, UnaryOperator<Object> factory) {
    SUBCLASSES.putIfAbsent(type, factory);
  }

  /** Has the errors of an exception class arrive as a generated class. The first one stays. */
  public static void addException(int type, Function<String, ? extends Throwable> factory) {
    EXCEPTIONS.putIfAbsent(type, factory);
  }

  /** A plain instance or tensor as the nearest generated class of its type, if it has one. */
  @SuppressWarnings("unchecked")
  public static <T> T specialize(int type, T plain) {
    UnaryOperator<Object> factory = nearest(type, SUBCLASSES);
    return factory == null ? plain : (T) factory.apply(plain);
  }

  /** What a table has for a type, or else for the nearest of its bases; or null. */
  public static <T> T nearest(int type, Map<Integer, T> table) {
    T found = type == 0 ? null : table.get(type);
    Declaration next = found == null ? declarationOrNull(type) : null;
    for (; found == null && next != null; next = next.parent()) {
      found = table.get(next.type());
    }
    return found;
  }

  /**
   * An error of an exception class, as its generated class. Without one it is the usual exception
   * for its kind, whose causes have the keys of the class and its bases as their kinds.
   */
  public static Throwable exception(int type, String kind, String message) {
    Function<String, ? extends Throwable> factory = nearest(type, EXCEPTIONS);
    return factory == null
        ? Errors.create(kind, message, lineage(declaration(type), message))
        : factory.apply(message);
  }

  private static Throwable lineage(Declaration declared, String message) {
    return declared == null
        ? null
        : new FerruleException(declared.key(), message, lineage(declared.parent(), message));
  }

  static Declaration declarationOrNull(int type) {
    return type == 0 ? null : declaration(type);
  }

  public static Declaration declaration(int type) {
    Declaration known = DECLARATIONS.get(type);
    return known == null ? describe(type) : known;
  }

  private static Declaration describe(int type) {
    List<?> answer = (List<?>) Builtins.call("ferrule.type", Integer.toUnsignedLong(type));
    Handle owner = Wrappers.get().handleOf(answer.get(1));
    long module = 0;
    if (owner != null) {
      module = owner.checkOpen();
      owner.close();
    }
    Map<?, ?> entry = (Map<?, ?>) answer.get(0);
    Map<Long, String> values = new HashMap<>();
    for (Map<?, ?> value : Json.objects(entry, "values")) {
      values.putIfAbsent((Long) value.get("value"), (String) value.get("name"));
    }
    List<String> fields =
        Json.objects(entry, "fields").stream().map(field -> (String) field.get("name")).toList();
    String key = (String) entry.get("key");
    int base = entry.get("base") instanceof String parent ? typeOf(module, parent) : 0;
    Declaration made =
        new Declaration(
            typeOf(module, key),
            key,
            (String) entry.get("name"),
            module,
            base,
            fields,
            values,
            Boolean.TRUE.equals(entry.get("flags")));
    // The module that defines an external class may yet be loaded.
    if (!Boolean.TRUE.equals(entry.get("external"))) {
      DECLARATIONS.put(type, made);
    }
    return made;
  }

  private static int typeOf(long module, String key) {
    return Native.ferrule_module_type(module, Utf8.terminated(key));
  }
}
