//! The functions and constants of the C library and of CUDA that device code may use.

use crate::ir::{Effect, Group, Type};
use crate::spelling::listed;

/// Each takes and gives `double`, and has an `f` form.
const REAL: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 \
    fabs fdim floor fma fmax fmin fmod hypot j0 j1 lgamma log log10 log1p log2 logb nearbyint nextafter pow remainder \
    rint round sin sinh sqrt tan tanh tgamma trunc y0 y1";
/// As [`REAL`], but for an integer or a pointer among the arguments.
const MIXED: &str = "ldexp scalbn scalbln jn yn frexp modf remquo sincos nan";
const WRITING: &str = "frexp modf remquo sincos";
const COMPLEX: &str = "cacos cacosh casin casinh catan catanh ccos ccosh cexp clog conj cpow cproj csin csinh csqrt \
    ctan ctanh";
const COMPLEX_TO_REAL: &str = "creal cimag cabs carg";
const CLASSIFYING: &str = "isnan isinf isfinite signbit";
/// CUDA has these as macros or keywords, whatever the host's headers made of them.
const KEPT: &str = "NULL true false bool I _Complex_I CMPLX CMPLXF assert offsetof va_arg stdin stdout stderr errno \
    __global__ __device__ __host__ __shared__ __constant__ __managed__ __forceinline__ __launch_bounds__ __align__ \
    threadIdx blockIdx blockDim gridDim warpSize";
/// In C++, where other unknown names are left to the compiler, these are refused.
const HOST_ONLY: &str = "rand srand random drand48 rand_r exit abort time clock_gettime gettimeofday sleep usleep \
    fprintf sprintf snprintf puts putchar fputs fflush fopen fclose fread fwrite scanf sscanf calloc realloc qsort \
    strlen strcmp strncmp strcpy strncpy strcat strchr strrchr memcmp memmove atoi atof getenv";
/// Names that CUDA's headers declare at namespace scope, and that C programs are free to define.
const TAKEN_BY_CUDA: &str = "min max umin umax llmin llmax ullmin ullmax rsqrt rsqrtf rcbrt rcbrtf norm normf rnorm \
    rnormf norm3d norm4d rhypot sinpi cospi sinpif cospif erfinv erfcinv erfcx normcdf normcdfinv saturate half clock \
    clock64 gamma index rindex select random time div signal read write link remove rename round drem finite \
    significand atomicAdd atomicMin atomicMax any all ballot uint ushort ulong uchar";
const VECTOR_ELEMENTS: &str = "char uchar short ushort int uint long ulong longlong ulonglong float double";

const FLOAT: Type = Type::Float { bits: 32 };

pub struct Function {
    pub effect: Effect,
    pub result: Type,
    /// The type to which C converts every arithmetic argument.
    pub converts_to: Option<Type>,
    pub header: Option<&'static str>,
}

/// The function of this name, if a GPU has it.
pub fn function(name: &str) -> Option<Function> {
    let double_form = mathematical(name, 64);
    double_form.or_else(|| mathematical(name.strip_suffix('f')?, 32)).or_else(|| other(name)).or_else(|| runtime(name))
}

fn mathematical(name: &str, bits: u8) -> Option<Function> {
    let (real, complex) = (Type::Float { bits }, Type::Complex { bits });
    let (result, converts_to) = match name {
        _ if listed(REAL, name) => (real.clone(), Some(real)),
        "sincos" => (Type::Void, None),
        _ if listed(MIXED, name) => (real, None),
        "lround" | "lrint" | "llround" | "llrint" => (Type::LONG, Some(real)),
        "ilogb" => (Type::INT, Some(real)),
        _ if listed(COMPLEX, name) => (complex.clone(), Some(complex)),
        _ if listed(COMPLEX_TO_REAL, name) => (real, Some(complex)),
        _ => return None,
    };
    let effect = if listed(WRITING, name) { Effect::Writes } else { Effect::Pure };
    let is_complex = matches!(converts_to, Some(Type::Complex { .. }));
    Some(Function { effect, result, converts_to, header: Some(if is_complex { "complex.h" } else { "math.h" }) })
}

fn other(name: &str) -> Option<Function> {
    let address = Type::Pointer(Box::new(Type::Void));
    let (effect, result, converts_to, header) = match name {
        _ if listed(CLASSIFYING, name) => (Effect::Pure, Type::INT, None, "math.h"),
        "abs" => (Effect::Pure, Type::INT, Some(Type::INT), "stdlib.h"),
        "labs" | "llabs" => (Effect::Pure, Type::LONG, None, "stdlib.h"),
        "printf" => (Effect::Writes, Type::INT, None, "stdio.h"),
        "assert" => (Effect::Writes, Type::Void, None, "assert.h"),
        "malloc" => (Effect::Writes, address, None, "stdlib.h"),
        "free" => (Effect::Writes, Type::Void, None, "stdlib.h"),
        "memcpy" | "memset" => (Effect::Writes, address, None, "string.h"),
        _ => return None,
    };
    Some(Function { effect, result, converts_to, header: Some(header) })
}

/// OpenACC's, OpenMP's and CUDA's own functions.
fn runtime(name: &str) -> Option<Function> {
    let is_query = ["omp_get_", "omp_is_", "omp_in_"].iter().any(|prefix| name.starts_with(prefix));
    let (effect, result) = match name {
        "omp_get_wtime" | "omp_get_wtick" => (Effect::Writes, Type::DOUBLE),
        "omp_get_schedule" => (Effect::Writes, Type::Void),
        _ if is_query || name == "acc_on_device" => (Effect::Pure, Type::INT),
        _ if name.starts_with("omp_") && name.ends_with("alloc") => {
            (Effect::Writes, Type::Pointer(Box::new(Type::Void)))
        }
        _ if name.starts_with("omp_") || name.starts_with("acc_") => (Effect::Writes, Type::Unknown),
        _ if name.starts_with("__syncthreads_") => (Effect::Collective(Group::Block), Type::INT),
        "__ballot_sync" | "__any_sync" | "__all_sync" => (Effect::Collective(Group::Warp), Type::Unknown),
        _ => return None,
    };
    Some(Function { effect, result, converts_to: None, header: None })
}

/// The type and the header of a floating-point constant that C defines as a macro.
pub fn constant(name: &str) -> Option<(Type, &'static str)> {
    let limit = |prefix| name.strip_prefix(prefix).is_some_and(|rest| listed("MAX MIN EPSILON TRUE_MIN", rest));
    match name {
        "INFINITY" | "NAN" | "HUGE_VALF" => Some((FLOAT, "math.h")),
        "HUGE_VAL" => Some((Type::DOUBLE, "math.h")),
        _ if limit("DBL_") => Some((Type::DOUBLE, "float.h")),
        _ if limit("FLT_") => Some((FLOAT, "float.h")),
        _ => None,
    }
}

/// Whether the front end knows the name, so that a system header's macro for it is better left unexpanded.
pub fn is_known(name: &str) -> bool {
    listed(KEPT, name) || function(name).is_some() || constant(name).is_some()
}

pub fn is_host_only(name: &str) -> bool {
    listed(HOST_ONLY, name) || name.strip_suffix('l').is_some_and(|stem| mathematical(stem, 64).is_some())
}

/// Whether a C program's own function, type or global cannot have this name beside CUDA's headers.
pub fn is_taken_by_cuda(name: &str) -> bool {
    let vector = name.strip_prefix("make_").unwrap_or(name).strip_suffix(['1', '2', '3', '4']);
    listed(TAKEN_BY_CUDA, name)
        || vector.is_some_and(|element| listed(VECTOR_ELEMENTS, element))
        || is_host_only(name)
        || function(name).is_some_and(|function| function.header.is_some())
}

/// Whether it is one of OpenACC's or OpenMP's routines, which answer differently on the host and on the device.
pub fn is_runtime(name: &str) -> bool {
    runtime(name).is_some()
}
