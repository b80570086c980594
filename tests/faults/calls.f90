module physics
  real :: scratch
  !$omp declare target(scratch)
contains
  subroutine flux(q, f)
    real, intent(in) :: q
    real, intent(out) :: f(2)
    f(1) = q
    f(2) = q * q
  end subroutine

  subroutine add(total, x)
    total = total + x
  end subroutine

  subroutine pressure(density, p)
    scratch = 2 * density
    p = scratch + 1
  end subroutine

  subroutine stack(column, below)
    real :: column(:), below(0:)
    do k = 1, size(column)
      column(k) = below(k - 1)
    end do
  end subroutine

  subroutine plane(n, p)
    real :: p(n, n)
    p(n, n) = p(1, 1) + n
  end subroutine

  subroutine run(n, a, b, c)
    real :: a(n), b(0:n, n), c(n, n, n), f(2), s
    !$omp target teams distribute parallel do
    do i = 1, n
      call flux(a(i), f)  ! error: shared-write
      a(i) = f(1) + f(2)
    end do
    !$omp target teams distribute parallel do map(s)
    do i = 1, n
      call add(s, a(i))  ! error: missing-reduction
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      call pressure(a(i), b(1, i))  ! error: shared-write
    end do
    !$omp target teams distribute parallel do
    do j = 2, n
      call stack(b(:, j), b(:, j - 1))  ! error: loop-dependence
    end do
    !$omp target teams distribute parallel do private(s)
    do i = 1, n
      call add(s, a(i))  ! error: unset-private
      a(i) = s
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      if (a(i) > 0) then
        f(1) = a(i)  ! warning: shared-write
        a(i) = f(1) * f(1)
      end if
    end do

    !$omp target teams distribute parallel do private(f) reduction(+: s)
    do j = 1, n
      call flux(a(j), f)
      call add(s, f(2))
      call stack(b(1:n:2, j), b(0:n:2, j))
      call plane(n, c(1, 1, j))
    end do
  end subroutine
end module
