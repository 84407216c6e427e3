package io.annals.input.parquet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.Converter;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.io.api.RecordMaterializer;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/**
 * Assembles records as they are stored. A group is a list with an entry for each field, a repeated field is a list of
 * its values, and a primitive is boxed or a {@link Binary}. {@link Decoder} gives them their meaning.
 */
final class RawRecords extends RecordMaterializer<List<?>> {
    private final Group root;

    RawRecords(GroupType schema) {
        root = new Group(schema, record -> {});
    }

    @Override
    public List<?> getCurrentRecord() {
        return root.fields;
    }

    @Override
    public GroupConverter getRootConverter() {
        return root;
    }

    private static final class Group extends GroupConverter {
        private final Consumer<Object> parent;
        private final List<Converter> converters = new ArrayList<>();
        private final Map<Integer, List<Object>> repeated = new HashMap<>();
        private List<@Nullable Object> fields = List.of();

        Group(GroupType type, Consumer<Object> parent) {
            this.parent = parent;
            for (Type field : type.getFields()) {
                int index = converters.size();
                Consumer<Object> take = value -> fields.set(index, value);
                if (field.isRepetition(Type.Repetition.REPEATED)) {
                    List<Object> values = new ArrayList<>();
                    repeated.put(index, values);
                    take = values::add;
                }
                converters.add(field.isPrimitive() ? new Primitive(take) : new Group(field.asGroupType(), take));
            }
        }

        @Override
        public Converter getConverter(int index) {
            return converters.get(index);
        }

        @Override
        public void start() {
            fields = Arrays.asList(new Object[converters.size()]);
        }

        @Override
        public void end() {
            repeated.forEach((index, values) -> {
                fields.set(index, List.copyOf(values));
                values.clear();
            });
            parent.accept(fields);
        }
    }

    private static final class Primitive extends PrimitiveConverter {
        private final Consumer<Object> parent;

        Primitive(Consumer<Object> parent) {
            this.parent = parent;
        }

        @Override
        public void addBinary(Binary value) {
            // This throws if its stated length runs past its page, while that still counts as damage to the file.
            value.toByteBuffer();
            parent.accept(value);
        }

        @Override
        public void addBoolean(boolean value) {
            parent.accept(value);
        }

        @Override
        public void addDouble(double value) {
            parent.accept(value);
        }

        @Override
        public void addFloat(float value) {
            parent.accept(value);
        }

        @Override
        public void addInt(int value) {
            parent.accept(value);
        }

        @Override
        public void addLong(long value) {
            parent.accept(value);
        }
    }
}
