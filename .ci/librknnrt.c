/* The functions that rknnlite and edge_mm call. Each hands over to the pointer to_NAME, which librknnrt.py sets. */
#define FORWARD(name)                                 \
  long (*to_##name)(long, long, long, long, long);    \
  long name(long a, long b, long c, long d, long e) { \
    return to_##name(a, b, c, d, e);                  \
  }

FORWARD(rknn_init)
FORWARD(rknn_destroy)
FORWARD(rknn_query)
FORWARD(rknn_inputs_set)
FORWARD(rknn_run)
FORWARD(rknn_outputs_get)
FORWARD(rknn_outputs_release)
FORWARD(rknn_set_core_mask)
FORWARD(rknn_set_input_shape)
FORWARD(rknn_set_input_shapes)
FORWARD(rknn_create_mem)
FORWARD(rknn_destroy_mem)
FORWARD(rknn_set_io_mem)
FORWARD(rknn_mem_sync)
