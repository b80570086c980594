! What solvers.f90 and physics.f90 share: their sizes, their clock and their output.
module harness
  implicit none
  private
  public :: set_sizes, begin_row, begin_run, end_run, end_row
  integer, public, protected :: shrink = 1, edge, n, rows
  real(8) :: best
  integer(8) :: started, rate
contains
  ! The program's argument divides each edge.
  subroutine set_sizes()
    character(16) :: argument
    call get_command_argument(1, argument)
    if (argument /= '') read (argument, *) shrink
    edge = 400/shrink
    n = edge**3
    rows = n/40
  end subroutine

  subroutine begin_row()
    best = huge(best)
  end subroutine

  subroutine begin_run()
    call system_clock(started, rate)
  end subroutine

  subroutine end_run()
    integer(8) :: ended
    call system_clock(ended)
    best = min(best, 1d6*(ended - started)/rate)
  end subroutine

  ! Prints the least microseconds, GB/s, and a checksum of the kernel's result and its outputs.
  subroutine end_row(name, bytes, result, doubles, singles)
    character(*) :: name
    real(8) :: bytes, result, doubles(:), checksum
    real :: singles(:)
    integer :: i
    checksum = result
    !$acc parallel loop reduction(+:checksum) present(doubles, singles)
    do i = 1, n
      checksum = checksum + doubles(i) + singles(i)
    end do
    print '(a, f10.1, i7, es14.5)', name, best, nint(bytes/best/1d3), checksum
  end subroutine
end module
