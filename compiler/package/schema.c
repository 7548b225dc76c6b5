/* SPDX-License-Identifier: MIT */
#include "compiler/package/schema.h"

/* `member` is also the JSON key, so renaming it changes the file format. */
#define DEFINE_FIELD(structure, member, ...)                                  \
    { #member, offsetof(structure, member), sizeof(((structure *)0)->member), \
      .type = __VA_ARGS__ }

const char *const package_step_names[] = {
    [RS_NPU_STEP_JOB] = "job",
    [RS_NPU_STEP_SOFTMAX] = "softmax",
    [RS_NPU_STEP_QUANTIZE] = "quantize",
    [RS_NPU_STEP_DEQUANTIZE] = "dequantize",
    [RS_NPU_STEP_FLIP_SIGN] = "flip_sign",
    nullptr,
};

static const char *const type_names[] = {
    [RS_NPU_TYPE_INT8] = "int8",
    [RS_NPU_TYPE_UINT8] = "uint8",
    [RS_NPU_TYPE_FLOAT32] = "float32",
    nullptr,
};

const char *const package_region_names[] = {
    [RS_NPU_REGION_ARENA] = "arena",
    [RS_NPU_REGION_WEIGHTS] = "weights",
    [RS_NPU_REGION_PARAMS] = "params",
    nullptr,
};

const char *const package_unit_names[] = {
    [PACKAGE_UNIT_NONE] = "none",
    [PACKAGE_UNIT_NPU] = "npu",
    [PACKAGE_UNIT_CPU] = "cpu",
    nullptr,
};

static const char *const memory_names[] = {
    [PACKAGE_MEMORY_SDRAM] = "sdram",
    [PACKAGE_MEMORY_SRAM] = "sram",
    [PACKAGE_MEMORY_FLASH] = "flash",
    nullptr,
};

static const Field step_fields[] = {
    DEFINE_FIELD(rs_npu_step_t, kind, FIELD_ENUM, package_step_names,
                 "RS_NPU_STEP_"),
    DEFINE_FIELD(rs_npu_step_t, first_descriptor, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_step_t, descriptor_count, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_step_t, input_offset, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_step_t, output_offset, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_step_t, elements, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_step_t, depth, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_step_t, multiplier, FIELD_SIGNED),
    DEFINE_FIELD(rs_npu_step_t, left_shift, FIELD_SIGNED),
    DEFINE_FIELD(rs_npu_step_t, diff_min, FIELD_SIGNED),
    DEFINE_FIELD(rs_npu_step_t, scale, FIELD_FLOAT),
    DEFINE_FIELD(rs_npu_step_t, zero_point, FIELD_SIGNED),
    {},
};

static const Field relocation_fields[] = {
    DEFINE_FIELD(rs_npu_relocation_t, descriptor_index, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_relocation_t, word_index, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_relocation_t, region, FIELD_ENUM, package_region_names,
                 "RS_NPU_REGION_"),
    DEFINE_FIELD(rs_npu_relocation_t, offset, FIELD_UNSIGNED),
    {},
};

static const Field io_tensor_fields[] = {
    DEFINE_FIELD(rs_npu_tensor_t, offset, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_tensor_t, bytes, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_tensor_t, type, FIELD_ENUM, type_names, "RS_NPU_TYPE_"),
    DEFINE_FIELD(rs_npu_tensor_t, scale, FIELD_FLOAT),
    DEFINE_FIELD(rs_npu_tensor_t, zero_point, FIELD_SIGNED),
    {},
};

static const Field layer_fields[] = {
    DEFINE_FIELD(PackageLayer, name, FIELD_STRING),
    DEFINE_FIELD(PackageLayer, op_index, FIELD_SIGNED),
    DEFINE_FIELD(PackageLayer, workaround, FIELD_BOOL),
    {},
};

static const Field tensor_fields[] = {
    DEFINE_FIELD(PackageTensor, tensor_index, FIELD_SIGNED),
    DEFINE_FIELD(PackageTensor, op_index, FIELD_SIGNED),
    DEFINE_FIELD(PackageTensor, offset, FIELD_UNSIGNED),
    DEFINE_FIELD(PackageTensor, bytes, FIELD_UNSIGNED),
    DEFINE_FIELD(PackageTensor, ready_after, FIELD_UNSIGNED),
    DEFINE_FIELD(PackageTensor, live_until, FIELD_UNSIGNED),
    {},
};

static const Field operator_fields[] = {
    DEFINE_FIELD(PackageOperator, unit, FIELD_ENUM, package_unit_names),
    DEFINE_FIELD(PackageOperator, rewrite, FIELD_NULLABLE_STRING),
    DEFINE_FIELD(PackageOperator, expanded, FIELD_BOOL),
    {},
};

static const Field plan_fields[] = {
    DEFINE_FIELD(rs_npu_plan_t, required_capabilities, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_plan_t, required_opcodes, FIELD_UNSIGNED),
    DEFINE_FIELD(rs_npu_plan_t, arena_bytes, FIELD_UNSIGNED),
    {},
};

/* The placement array, with a name for each region. */
typedef struct Placement {
    PackageMemory arena, weights, params;
} Placement;

static const Field placement_fields[] = {
    DEFINE_FIELD(Placement, arena, FIELD_ENUM, memory_names),
    DEFINE_FIELD(Placement, weights, FIELD_ENUM, memory_names),
    DEFINE_FIELD(Placement, params, FIELD_ENUM, memory_names),
    {},
};

static const Field descriptor_fields[] = {
    DEFINE_FIELD(NpuDescriptor, input0.base, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, input0.bytes, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, input0.row_bytes, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, input0.zero, FIELD_SIGNED),
    DEFINE_FIELD(NpuDescriptor, input1.base, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, input1.bytes, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, input1.row_bytes, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, input1.zero, FIELD_SIGNED),
    DEFINE_FIELD(NpuDescriptor, output.base, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, output.bytes, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, output.row_bytes, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, output.zero, FIELD_SIGNED),
    DEFINE_FIELD(NpuDescriptor, weight_base, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, weight_bytes, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, param_base, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, param_bytes, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, in_h, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, in_w, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, in_c, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, out_h, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, out_w, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, out_c, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, kernel_h, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, kernel_w, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, stride_h, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, stride_w, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, pad_top, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, pad_bottom, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, pad_left, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, pad_right, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, tile_h, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, tile_w, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, k_slice, FIELD_UNSIGNED),
    DEFINE_FIELD(NpuDescriptor, act_min, FIELD_SIGNED),
    DEFINE_FIELD(NpuDescriptor, act_max, FIELD_SIGNED),
    {},
};

const PackageSchema descriptor_schema = { sizeof(NpuDescriptor),
                                          descriptor_fields };
const PackageSchema step_schema = { sizeof(rs_npu_step_t), step_fields };
const PackageSchema relocation_schema = { sizeof(rs_npu_relocation_t),
                                          relocation_fields };
const PackageSchema io_tensor_schema = { sizeof(rs_npu_tensor_t),
                                         io_tensor_fields };
const PackageSchema layer_schema = { sizeof(PackageLayer), layer_fields };
const PackageSchema tensor_schema = { sizeof(PackageTensor), tensor_fields };
const PackageSchema operator_schema = { sizeof(PackageOperator),
                                        operator_fields };
const PackageSchema plan_schema = { sizeof(rs_npu_plan_t), plan_fields };
const PackageSchema placement_schema = { sizeof(Placement), placement_fields };

int64_t field_get_value(const Field *field, const void *item)
{
    const void *address = field_get_address(field, item);

    switch (field->size) {
    case sizeof(uint8_t):
        return *(const uint8_t *)address;
    case sizeof(uint16_t):
        return *(const uint16_t *)address;
    default:
        return field->type == FIELD_SIGNED
                   ? (int64_t)(*(const int32_t *)address)
                   : *(const uint32_t *)address;
    }
}

bool field_set_value(const Field *field, void *item, int64_t value)
{
    void *address = field_get_address(field, item);

    switch (field->size) {
    case sizeof(uint8_t):
        *(uint8_t *)address = value;
        break;
    case sizeof(uint16_t):
        *(uint16_t *)address = value;
        break;
    default:
        *(uint32_t *)address = value;
        break;
    }
    return field_get_value(field, item) == value;
}

void schema_put_fields(JsonBuilder *json, const PackageSchema *schema,
                       const void *item)
{
    for (const Field *field = schema->fields; field->name; field++) {
        switch (field->type) {
        case FIELD_FLOAT:
            json_put_double(json, field->name,
                            *(float *)field_get_address(field, item));
            break;
        case FIELD_BOOL:
            json_put_bool(json, field->name, field_get_value(field, item));
            break;
        case FIELD_ENUM:
            json_put_string(json, field->name,
                            field->enum_names[field_get_value(field, item)]);
            break;
        case FIELD_STRING:
        case FIELD_NULLABLE_STRING:
            json_put_string(json, field->name,
                            *(char **)field_get_address(field, item));
            break;
        default:
            json_put_int(json, field->name, field_get_value(field, item));
            break;
        }
    }
}

void schema_put_table(JsonBuilder *json, const char *name,
                      const PackageSchema *schema, const void *items,
                      size_t count)
{
    json_open_array(json, name);
    for (size_t i = 0; i < count; i++) {
        json_open_object(json, nullptr);
        schema_put_fields(json, schema, (const char *)items + i * schema->size);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

void schema_put_tensor_signature(JsonBuilder *json, const GraphTensor *tensor)
{
    json_put_string(json, "name", tensor->name);
    json_put_string(json, "type", graph_get_type_name(tensor->type));
    json_open_array(json, "shape");
    for (int axis = 0; axis < tensor->rank; axis++) {
        json_put_int(json, nullptr, tensor->shape[axis]);
    }
    json_builder_end_array(json);
}
