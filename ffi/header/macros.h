// A zeroed struct with its struct_size set: tkw_event event = TKW_SIZED(tkw_event);
#ifdef __cplusplus
#define TKW_SIZED(type) ([] { type tkw_sized{}; tkw_sized.struct_size = sizeof(type); return tkw_sized; }())
#else
#define TKW_SIZED(type) {.struct_size = sizeof(type)}
#endif

// Constants, equal to what tkw_fixed_from_int, tkw_fixed_from_ratio and tkw_angle_from_degrees give within
// the range of a tkw_fixed. All take whole numbers.
#define TKW_FIXED(value) TKW_FIXED_RATIO(value, 1)
#define TKW_FIXED_RATIO(numerator, denominator) ((tkw_fixed)(INT64_C(65536) * (numerator) / (denominator)))
#define TKW_DEGREES(degrees) ((tkw_angle)(INT64_C(4294967296) * (degrees) / 360))

// Declares an aligned block: static TKW_BLOCK(memory, TKW_SESSION_BYTES(4, 1, 256, 20));
#define TKW_BLOCK(name, bytes) uint64_t name[((bytes) + 7) / 8]

// For a library without the feature compression, define TKW_NO_COMPRESSION, as its CMake target and pkg-config
// file do. Sizes then leave out what compression takes for states of 16 KiB and more.
#ifdef TKW_NO_COMPRESSION
#define TKW_COMPRESSION_ 0
#else
#define TKW_COMPRESSION_ 1
#endif

// A library for bare metal keeps smaller queues and tables. A Cortex-M counts as bare metal. For another chip,
// define TKW_BARE_METAL, as the CMake target and pkg-config file do.
#if defined(TKW_BARE_METAL) || (defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M')
#define TKW_HAS_OS_ 0
#else
#define TKW_HAS_OS_ 1
#endif

// Sizes of blocks. Arguments are the configurations' fields of the same names. A short form is for the
// defaults of the fields that only its long form, _FOR, takes. Fields that neither takes may be anything,
// except direct_inputs.
// They are for this version of the library: with a shared one that may be newer, ask tkw_X_bytes.
