! planted.c in Fortran.
module solver
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi_f08
  implicit none
  real(real64), volatile :: sink = 0
contains
  real(real64) function seconds()
    integer(int64) :: ticks, rate
    call system_clock(ticks, rate)
    seconds = real(ticks, real64) / real(rate, real64)
  end function

  real(real64) function cpu_seconds()
    call cpu_time(cpu_seconds)
  end function

  ! Each has a loop of its own. In a common callee, the samples would name that callee.
  subroutine smooth(duration)
    real(real64), intent(in) :: duration
    real(real64) :: finish
    integer :: i
    finish = cpu_seconds() + duration
    do while (cpu_seconds() < finish)
      do i = 1, 20000
        sink = sink * 0.5 + i
      end do
    end do
  end subroutine

  subroutine refine(duration)
    real(real64), intent(in) :: duration
    real(real64) :: finish
    integer :: i
    finish = cpu_seconds() + duration
    do while (cpu_seconds() < finish)
      do i = 1, 20000
        sink = sink * 0.25 + i
      end do
    end do
  end subroutine

  real(real64) function converge()
    real(real64) :: arrival, last
    arrival = seconds()
    call MPI_Allreduce(arrival, last, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
    converge = last - arrival
  end function
end module

program planted
  use solver
  implicit none
  character(32) :: argument
  integer :: rank, step, steps
  real(real64) :: delay, waited = 0

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call get_command_argument(1, argument)
  read (argument, *) steps
  call get_command_argument(2, argument)
  read (argument, *) delay
  delay = 1e-6_real64 * delay
  do step = 1, steps
    call smooth(0.2_real64 * delay)
    call refine(merge(2.0_real64, 0.1_real64, rank == 1) * delay)
    waited = waited + converge()
  end do
  if (rank == 0) print '(a, f12.6)', 'waited ', waited
  call MPI_Finalize()
end program
