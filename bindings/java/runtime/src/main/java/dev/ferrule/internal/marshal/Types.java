package dev.ferrule.internal.marshal;

import dev.ferrule.internal.lifetime.Handle;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/** What Java knows of each ferrule_type. Types are never freed, so nothing here goes stale. */
public final class Types {
  /** A declared type: the names of a record's fields, or of an enum's values. */
  public record Declaration(String key, List<String> fields, Map<Long, String> values) {}

  private static final Map<Integer, Declaration> DECLARATIONS = new ConcurrentHashMap<>();
  private static final Map<Integer, UnaryOperator<Object>> SUBCLASSES = new ConcurrentHashMap<>();

  private Types() {}

  /** Has the instances or arrays of a type arrive as a generated class. The first one stays. */
  public static void addSubclass(int type, UnaryOperator<Object> factory) {
    SUBCLASSES.putIfAbsent(type, factory);
  }

  /** A plain instance or tensor as its type's generated class, if it has one. */
  @SuppressWarnings("unchecked")
  public static <T> T specialize(int type, T plain) {
    UnaryOperator<Object> factory = type == 0 ? null : SUBCLASSES.get(type);
    return factory == null ? plain : (T) factory.apply(plain);
  }

  public static Declaration declaration(int type) {
    Declaration known = DECLARATIONS.get(type);
    if (known == null) {
      known = describe(type);
      DECLARATIONS.put(type, known);
    }
    return known;
  }

  private static Declaration describe(int type) {
    List<?> answer = (List<?>) Builtins.call("ferrule.type", Integer.toUnsignedLong(type));
    Handle module = Wrappers.get().handleOf(answer.get(1));
    if (module != null) {
      module.close();
    }
    Map<?, ?> entry = (Map<?, ?>) answer.get(0);
    Map<Long, String> values = new HashMap<>();
    for (Map<?, ?> value : Json.objects(entry, "values")) {
      values.putIfAbsent((Long) value.get("value"), (String) value.get("name"));
    }
    List<String> fields =
        Json.objects(entry, "fields").stream().map(field -> (String) field.get("name")).toList();
    return new Declaration((String) entry.get("key"), fields, values);
  }
}
