module fields
  type field
    real, allocatable :: u(:, :)
  contains
    procedure :: step, fetch
  end type
contains
  subroutine step(self)
    class(field) :: self
    !$acc kernels present(self%u)
    self%u = self%u + 1
    !$acc end kernels
  end subroutine

  subroutine fetch(self)
    class(field) :: self
    !$acc update self(self%u)
  end subroutine

  subroutine show(column)
    real :: column(:)
    print *, column  ! warning: stale-copy
  end subroutine

  subroutine fetch_and_show(n, column)
    real :: column(n)
    !$acc update self(column)
    print *, column
  end subroutine

  subroutine run(g, n)
    type(field) :: g
    call g%step()
    print *, g%u(1, 1)  ! warning: stale-copy
    call g%step()
    call g%fetch()
    print *, g%u(1, 1)
    call g%step()
    call show(g%u(:, 2))
    call g%step()
    call fetch_and_show(n * n, g%u(1, 1))
    print *, g%u(2, 2)
  end subroutine

  subroutine switched_off(a)
    real :: a(9)
    logical :: on_device = .false.
    !$acc kernels present(a) if(on_device)
    a = 1
    !$acc end kernels
    print *, a
  end subroutine
end module
