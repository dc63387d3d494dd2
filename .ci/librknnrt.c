/* The functions that rknnlite calls. Each hands over to the pointer to_NAME, which librknnrt.py sets. */
#define FORWARD(name)                                 \
  int (*to_##name)(long, long, long, long, long);     \
  int name(long a, long b, long c, long d, long e) {  \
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
