module output
  use state
contains
  subroutine save
    write(10) u
  end subroutine

  subroutine disturb
    u(1) = 5
  end subroutine
end module
