! Device code that reaches into other files: summaries, renames, a submodule, and procedures with no interface.
program modules
  use state, only: factor => gain, amplify, wp => real_kind, cell, smooth
  implicit none
  integer, parameter :: n = 907
  type(cell), target :: head, tail
  real(wp), target :: store(2, n)
  real(wp) :: got(n), want(n)
  integer :: tickets(n), i
  integer, external :: ticket
  external add_ends
  !$acc routine(add_ends) seq
  !$acc routine(ticket) seq

  store = reshape([(mod(i*i, 53), i = 1, 2*n)], shape(store))
  head%values => store(2, :)
  head%next => tail
  tail%flag = 5
  factor = 2
  !$acc update device(factor)
  !$acc enter data copyin(store, head, tail)
  !$acc enter data attach(head%values, head%next)
  associate (inner => got(2:n-1), row => store(1, :))
    !$acc data copyout(got)
    !$acc parallel loop present(head) copyout(tickets)
    do i = 1, n - 2
      inner(i) = smooth(head%values, i + 1) + row(i) + head%next%flag + aimag(head%phase(2))
      call amplify(inner(i))
      call add_ends(2, store(1, i), inner(i))
      tickets(i) = ticket()
    end do
    !$acc end data
  end associate
  !$acc exit data detach(head%values, head%next)
  !$acc exit data delete(store, head, tail)

  want(2:n-1) = [(2*(smooth(store(2, :), i + 1) + store(1, i) + 6) + sum(store(:, i)), i = 1, n - 2)]
  if (any(got(2:n-1) /= want(2:n-1))) error stop 'values'
  if (sum(tickets(:n-2) - 10) /= (n - 2)*(n - 1)/2) error stop 'a saved variable'
  print '(a)', 'ok'
end program
