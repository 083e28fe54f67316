package io.rdmashuffle.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("simulated")
class FaultTest {
  /** Calls that the device can fail, but that these schedules never make. */
  private static final String NOT_REACHED =
      "call=(ibv_get_device_list|ibv_open_device|ibv_query_gid|ibv_query_qp|ibv_reg_mr|ibv_advise_mr|rdma_reject)";

  @ParameterizedTest
  @MethodSource("io.rdmashuffle.testing.TestDevice#faults")
  void underAnyFaultBytesAreRightNothingHangsOrLeaksAndRdmaComesBack(String fault)
      throws IOException {
    String profile = fault.equals("call=ibv_post_recv") ? "no-srq" : "mlx5";
    long fired = new FaultSchedule(profile, List.of(FaultSchedule.limited(fault))).run();
    assertThat(fired > 0).as("the fault fired").isEqualTo(!fault.matches(NOT_REACHED));
  }

  @Test
  void aSliceOfTheSoakEndsWhereItBegan() throws IOException {
    Soak.run(0, 20, 50);
  }
}
