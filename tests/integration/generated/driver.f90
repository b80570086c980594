! test-flags: -w -ffree-line-length-none
module regions
  implicit none
  integer, parameter :: layers = 7
  ! The trip counts n, m, l and p. The last column is for the region that is tiled only when it is large.
  integer, parameter :: sizes(4, 7) = reshape([37, 21, 3, 5, 1, 150, 2, 18, 270, 3, 1, 2, 0, 4, 2, 3, 5, 0, 0, 1, &
                                               6, 7, 2, 0, 523, 517, 1, 19], [4, 7])
  integer :: failures = 0
contains
  pure integer(8) function mix(x, y)
!$acc routine seq
!$omp declare target
    integer(8), intent(in) :: x, y
    mix = merge(x - 2 * y, y + 7, x > y)
  end function

  subroutine put(variable, value)
!$acc routine seq
!$omp declare target
    integer(8) :: variable, value
    variable = value + 1
  end subroutine

  integer(8) function folded(seed)
!$acc routine vector
    integer(8), value :: seed
    integer(8) :: row(0:49), total
    integer :: at
    total = 0
!$acc loop vector
    do at = 0, 49
      row(at) = mod(seed * at, 11_8)
    end do
!$acc loop vector reduction(+:total)
    do at = 0, 49
      total = total + row(49 - at) * mod(at, 3)
    end do
    folded = total + row(mod(seed * seed, 50_8))
  end function

@PROCEDURES@
  subroutine compare_once(number, region, in_order, n, m, l, p)
    integer :: number, n, m, l, p, w, at
    procedure(in_order_0) :: region, in_order
    integer(8), allocatable :: got(:, :), expected(:, :)
    integer(8) :: results(9, 2)
    w = max(n, m) + 7
    allocate(got(w * w * layers, 3))
    do at = 1, size(got, 1)
      got(at, 1) = mod(at * 31, 101) - 30
      got(at, 2) = mod(at * 17, 103) - 30
      got(at, 3) = mod(at * 13, 107) - 30
    end do
    expected = got
    call region(n, m, l, p, w, got(:, 1), got(:, 2), got(:, 3), results(:, 1))
    call in_order(n, m, l, p, w, expected(:, 1), expected(:, 2), expected(:, 3), results(:, 2))
    if (all(got == expected) .and. all(results(:, 1) == results(:, 2))) return
    print '(a, i0, a, 4(1x, i0))', 'region_', number, ' differs for', n, m, l, p
    failures = failures + 1
  end subroutine

  ! Fortran's arguments may not overlap.
  subroutine compare(number, region, in_order, is_large, may_overlap)
    integer :: number, is_large, may_overlap, column
    procedure(in_order_0) :: region, in_order
    do column = 1, 6 + is_large
      call compare_once(number, region, in_order, sizes(1, column), sizes(2, column), sizes(3, column), sizes(4, column))
    end do
  end subroutine
end module

program main
  use regions
@COMPARISONS@
  if (failures > 0) error stop
  print '(a)', 'ok'
end program
