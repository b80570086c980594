! Numeric, bit and complex intrinsics, and constant expressions. Each routine runs on the host and on the device.
module formulas
  use, intrinsic :: iso_fortran_env, only: int8, int16, int64, dp => real64
  implicit none
  real(dp), parameter :: pi = 4*atan(1.0_dp), gamma = 1.4, y0 = -pi/3
  complex(dp), parameter :: turn = (0, 1)*(2.0_dp, -1)
  integer, parameter :: squares(5) = [kind(pi)*2**2**1 - 31, 4, 9, 16, 25]
  enum, bind(c)
    enumerator :: red = 3, green, blue
  end enum
contains
  subroutine whole(k, out)
    !$omp declare target
    integer, intent(in) :: k
    integer(int64), intent(out) :: out(16)
    integer(int8) :: small
    integer(int16) :: short
    integer :: moved
    logical(1) :: flag
    small = int(mod(k, 100), int8)
    short = int(97*k, int16)
    moved = -1
    flag = k > 3 .neqv. btest(k, 1)
    call mvbits(k, 2, 5, moved, 7)
    out(1) = ishft(k, mod(k, 33)) + ishft(small, -2)
    out(2) = ishftc(k, mod(k, 9), 11) + int(ishftc(short, 5), int64)
    out(3) = ibits(k, 3, 7) + ibset(k, 20) + ibclr(k, 1)
    out(4) = iand(k, int(z'f0f')) + ior(short, 5_int16) + ieor(k, 77) + not(k)
    out(5) = popcnt(k) + 100*leadz(short) + 10000*trailz(k) + poppar(small)
    out(6) = shifta(k, 3) + int(shiftr(k, 3), int64) + shiftl(1_int64, modulo(k, 60))
    out(7) = max(k, 3, -k/2) + min(int(k, int64), 7_int64) + dim(k, 5) + abs(small)
    out(8) = modulo(small + small/3_int8, 7_int8) + sign(short, -1_int16)
    out(9) = ceiling(k/7.0) + nint(k*0.3_dp) + int(aint(k/3.0)) + int(anint(k/4.0_dp))
    out(10) = 2**3**2 - k**3 + (-2)**modulo(k, 5) - 2*(-k)/3
    out(11) = transfer(real(k), 0) + int(moved, int64)
    out(12) = merge(red, blue, flag) + squares(1 + modulo(k, 5)) + merge(1, 0, bge(k, 5))
    out(13) = huge(k) - 1_int64 + digits(pi) + precision(1.0) + range(k) + bit_size(short) + storage_size(turn)
    out(14) = exponent(k*pi) + maskr(modulo(k, 31)) + int(dshiftl(k, k + 1, 4), int64)
    out(15) = iany([k, 64, green]) + iall([k, 255]) + product([2, k]) + merge(1, 0, parity([k > 0, k > 9]))
    out(16) = merge_bits(k, 1000, 85) + selected_int_kind(10) + len('four')
  end subroutine

  subroutine fractional(k, out)
    !$omp declare target
    integer, intent(in) :: k
    real(dp), intent(out) :: out(8)
    real(dp) :: x, sqrt
    complex(dp) :: z
    complex :: narrow
    x = k/61.0_dp + 0.01_dp
    sqrt = dsqrt(abs(x))
    z = cmplx(x, gamma, dp)*turn + 1
    narrow = z
    z%im = z%im/2
    out(1) = sin(x) + cos(x*y0) + tanh(x) + atan2(x, pi) + atan(x) + sqrt
    out(2) = exp(x) + log(abs(x)) + log10(1 + x**2) + erf(x) + hypot(x, 2.0_dp) + log_gamma(abs(x))
    out(3) = abs(x)**1.5 + x**(-3) + 2**x - x**2*3
    out(4) = abs(z) + aimag(conjg(z)/turn) + real(exp(z/9)) + dble(z**2) + abs(z**0.5_dp)
    out(5) = real(narrow) + aimag(narrow) + dprod(0.1, real(k))
    out(6) = fraction(x) + scale(x, 3) + spacing(x)/epsilon(x) + (nearest(x, -1.0) - x)*1.0e15_dp
    out(7) = mod(x, 0.3_dp) + modulo(x, -0.3_dp) + max(x, 0.5_dp) + dim(x, 1.0_dp) + sign(2.0_dp, x)
    out(8) = norm2([x, 3.0_dp]) + bessel_j0(x) + tiny(x) + real(dot_product([z, turn], [turn, z]))
  end subroutine
end module

program intrinsics
  use formulas
  implicit none
  integer, parameter :: h = 300
  integer(int64) :: got(16, -h:h), want(16)
  real(dp) :: near(8, -h:h), exact(8)
  integer :: k

  !$omp target teams distribute parallel do map(from: got, near)
  do k = -h, h
    call whole(k, got(:, k))
    call fractional(k, near(:, k))
  end do
  do k = -h, h
    call whole(k, want)
    call fractional(k, exact)
    if (any(got(:, k) /= want) .or. any(abs(near(:, k) - exact) > 1.0e-11_dp*max(1.0_dp, abs(exact)))) then
      print *, 'at', k, ':', got(:, k) - want, near(:, k) - exact
      error stop
    end if
  end do
  print '(a)', 'ok'
end program
