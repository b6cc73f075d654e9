// Files, compression and encodings.
#include "packing.h"
#include "reading.h"
#include "table/source/limits.h"

namespace sprat::test {
namespace {

using namespace std::string_literals;

std::string plain_rows(int count) {
  return lines(count, [](int row) { return "plain," + std::to_string(row % 977); });
}

TEST(File, IsReadByItsPath) {
  const Scratch scratch;
  ThreadPool pool(2);
  // One is read into memory; the other is mapped, and has several chunks.
  for (const int rows : {3, 250'000}) {
    const table::Table table =
        table::Data(scratch.write("données 表.csv", plain_rows(rows))).open({}, pool)->read();
    ASSERT_EQ(table.rows, rows);
    EXPECT_EQ(table.columns[1].number(rows - 1), (rows - 1) % 977);
  }
  EXPECT_THAT(error_from([&] { table::Data(scratch.path("absent")).open({}, pool)->read(); }),
              HasSubstr("no such file"));
}

TEST(File, EmptyIsAnError) {
  for (const std::string& bytes : {""s, "\xef\xbb\xbf"s, gzip("")}) {
    EXPECT_THAT(read_error(bytes), HasSubstr("t.csv: the file is empty."));
  }
}

TEST(File, OtherFormatsAreNamed) {
  EXPECT_THAT(read_error("PK\3\4\24\0"s), HasSubstr("Excel"));
  EXPECT_THAT(read_error("PAR1\x15\4"), HasSubstr("Parquet"));
  EXPECT_THAT(read_error("BZh91AY&SY"), HasSubstr("bzip2"));
  EXPECT_THAT(read_error("<!DOCTYPE html>\n"), HasSubstr("web page"));
  EXPECT_THAT(read_error("[{\"a\": 1}]"), HasSubstr("JSON"));
  EXPECT_THAT(read_error(gzip(std::string(257, 'x') + "ustar\0"s)), HasSubstr("tar archive"));
  EXPECT_THAT(read_error(std::string(1000, '\0')), HasSubstr("binary"));
  EXPECT_THAT(read_error(gzip(plain_rows(5000)).substr(20)), HasSubstr("binary"));
  EXPECT_EQ(read("PAR1,PK\n1,2\n").table.rows, 1);
}

TEST(Compression, IsKnownByContentAndMayHaveSeveralMembers) {
  for (const auto& [name, pack] : {std::pair("gzip", &gzip), std::pair("zstd", &zstd)}) {
    const Reading result = read(pack(plain_rows(30'000)) + pack("last,5\n"));
    EXPECT_EQ(result.layout.compression, name);
    EXPECT_EQ(result.table.rows, 30'001);
    EXPECT_EQ(result.numbers(1).back(), 5);
  }
  EXPECT_EQ(read(gzip("1,2\n") + std::string(100, '\0')).table.rows, 1);
  EXPECT_EQ(read(gzip(utf16(u"\ufeffé,b\n1,2\n", false))).layout.names[0], "é");
}

TEST(Compression, EveryCutIsAnError) {
  for (const std::string& packed : {gzip(plain_rows(20)), zstd(plain_rows(20))}) {
    for (std::size_t size = 4; size < packed.size(); ++size) {
      EXPECT_THAT(read_error(packed.substr(0, size)), HasSubstr("cut short")) << size;
    }
  }
}

TEST(Compression, DamageIsAnError) {
  std::string packed = gzip(plain_rows(20));
  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT(read_error(packed), HasSubstr("the gzip data is corrupt"));
  EXPECT_THAT(read_error(gzip("1,2\n") + "junk"), HasSubstr("the gzip data is corrupt"));
  EXPECT_THAT(read_error(zstd("1,2\n") + "more junk"), HasSubstr("the zstd data is unreadable"));
}

TEST(Compression, BombIsRefused) {
  const std::string frame = zstd(std::string(table::free_expansion_size / 64, '1'));
  std::string bomb;
  for (int copy = 0; copy < 1000; ++copy) bomb += frame;
  EXPECT_THAT(read_error(bomb), HasSubstr("unpacks to more than 256 MiB"));
}

TEST(Encoding, Utf8MarkIsDropped) {
  const Reading result = read("\xef\xbb\xbf\"名\",b\n1,2\n");
  EXPECT_EQ(result.layout.encoding, "utf-8");
  EXPECT_EQ(result.layout.names[0], "名");
}

TEST(Encoding, Utf16NeedsNoMark) {
  for (const bool big_endian : {false, true}) {
    for (const std::u16string mark : {u"", u"\ufeff"}) {
      const std::string bytes = utf16(mark + u"城市\tb\r\n北京😎\t2\r\n", big_endian);
      for (const ReadOptions& options : {ReadOptions{}, ReadOptions{.encoding = "UTF-16"}}) {
        const Reading result = read(bytes, options);
        EXPECT_EQ(result.layout.encoding, big_endian ? "utf-16be" : "utf-16le");
        EXPECT_EQ(result.layout.names[0], "城市");
        EXPECT_EQ(result.labels(0), Strings{"北京😎"});
      }
    }
  }
  EXPECT_THAT(read_error(utf16(u"\ufeffa,b\n1,2\n", false) + "x"), HasSubstr("line 3"));
}

TEST(Encoding, LegacyOnesAreToldApartEvenFromOneLateCell) {
  struct Case {
    const char* bytes;
    const char* text;
    const char* encoding;
  };
  const std::string above = plain_rows(8000);
  for (const Case& sample :
       {Case{"caf\xe9", "café", "windows-1252"}, Case{"M\xfcller", "Müller", "windows-1252"},
        Case{"Gr\xf6\xdf"
             "e",
             "Größe", "windows-1252"},
        Case{"a\xe7\xe3o", "ação", "windows-1252"}, Case{"\x80 \x93x\x94", "€ “x”", "windows-1252"},
        Case{"\xb1\xb1\xbe\xa9", "北京", "gb18030"}, Case{"\xc4\xd0", "男", "gb18030"},
        Case{"A\xd0\xcd\xd1\xaa", "A型血", "gb18030"}}) {
    const Reading result = read(above + sample.bytes + ",1\n");
    EXPECT_EQ(result.layout.encoding, sample.encoding) << sample.text;
    EXPECT_EQ(result[0].levels.back(), sample.text);
  }
}

TEST(Encoding, OtherLatinCodePagesAreReadOrAtLeastNamed) {
  const std::string polish =
      "city,n\nWroc\xb3"
      "aw,1\nGda\xf1sk,2\n\xa3\xf3"
      "d\x9f,3\nCz\xeastochowa,4\n\x8cl\xb9sk,5\n";
  const Reading result = read(polish);
  EXPECT_EQ(result.labels(0), (Strings{"Wrocław", "Gdańsk", "Łódź", "Częstochowa", "Śląsk"}));
  EXPECT_THAT(result.warning("encoding_guessed"), HasSubstr("windows-1250"));
  EXPECT_EQ(read(polish, {.rules = 1}).layout.encoding, "windows-1252");
  EXPECT_EQ(read("city,n\nBia\xb3ystok,1\n").codes(), Strings{"encoding_guessed"});
  EXPECT_EQ(read("unit,n\nm\xb3,1\nK\xf6ln,2\n").codes(), Strings{});
}

TEST(Encoding, OfOneRowIsToldByAModelsWords) {
  const table::LayoutHints hints = {
      .had_header = true,
      .columns = {{"city", ColumnKind::category, {"Gdańsk", "Köln", "台北", "女", "Омск"}}, {"n"}}};
  for (const auto& [bytes, word] : {std::pair{"Gda\xf1sk", "Gdańsk"},
                                    {"K\xf6ln", "Köln"},
                                    {"\xcc\xa8\xb1\xb1", "台北"},
                                    {"\xa5x\xa5_", "台北"},
                                    {"\xc5\xae", "女"},  // Also UTF-8 for "Ů".
                                    {"\xce\xec\xf1\xea", "Омск"},
                                    {"Genève", "Genève"}}) {
    const Reading result = read(std::string("city,n\n") + bytes + ",2\n", {}, &hints);
    EXPECT_EQ(result.labels(0), Strings{word});
    EXPECT_EQ(result.codes(), Strings{}) << word;
  }
}

TEST(Encoding, ALittleBig5IsNotTakenForGb18030) {
  const Reading result = read("a,b\n\xa5x\xa5_,1\n\xb0\xaa\xb6\xaf,2\n\xa5x\xa4\xa4,3\n");
  EXPECT_EQ(result.labels(0), (Strings{"台北", "高雄", "台中"}));
}

TEST(Encoding, ChineseThatIsPartlyValidUtf8ByChance) {
  const std::string female = "\xc5\xae,1\n";  // Also UTF-8 for "Ů".
  const Reading result = read(lines(20, [&](int) { return female + "plain,1"; }) + "\xc4\xd0,2\n");
  EXPECT_EQ(result[0].levels, (Strings{"女", "plain", "男"}));
}

TEST(Encoding, AFewChineseLabelsAreReadAtAnyCount) {
  for (const int rows : {1, 20, 2000}) {
    const Reading result = read(lines(rows, [](int) { return "\xc4\xd0,1\n\xc5\xae,2"; }));
    EXPECT_EQ(result[0].levels, (Strings{"男", "女"})) << rows;
  }
}

TEST(Encoding, ChineseThatUchardetTakesForUtf8) {
  // 模糊 and 平坦 start with bytes that are valid UTF-8.
  const char* row = "\xc4\xa3\xba\xfd,\xc6\xbd\xcc\xb9,\xf2\xe9\xcb\xf5";
  const Reading result = read(lines(500, [&](int) { return row; }), {.header = false});
  EXPECT_EQ(result[0].levels, Strings{"模糊"});
  EXPECT_EQ(result[2].levels, Strings{"蜷缩"});
}

TEST(Encoding, OneShortNameIsEnough) {
  for (const auto& [bytes, name] : {std::pair("\xc3\xe6\xbb\xfd", "面积"),
                                    {"\xb1\xe0\xba\xc5", "编号"},
                                    {"\xc2\xa5\xb2\xe3", "楼层"},
                                    {"\xc4\xd6\xdc", "ÄÖÜ"}})
    EXPECT_EQ(read(bytes + ",y\n1,2\n3,4\n"s).layout.names[0], name);
}

TEST(Encoding, OthersAreGuessedWithAWarning) {
  const Reading result = read(lines(
      40, [](int) { return "\xcc\xee\xf1\xea\xe2\xe0 \xe8 \xee\xe1\xeb\xe0\xf1\xf2\xfc,1"; }));
  EXPECT_EQ(result[0].levels[0], "Москва и область");
  EXPECT_THAT(result.warning("encoding_guessed"), HasSubstr("windows-1251"));
}

TEST(Encoding, DamagedUtf8IsAnErrorWithItsLine) {
  EXPECT_THAT(read_error("a,b\ncafé,1\nthé,2\ncaf\xe9,3\n"),
              HasSubstr("line 4: byte 0xe9 is not valid utf-8"));
  EXPECT_THAT(read_error("a,b\ncaf\xe9,1\nthé,2\ncafé,3\n"), HasSubstr("line 2: byte 0xe9"));
  EXPECT_THAT(read_error("a,b\n北京,1\n上海,2\n广\xe5\xb7"), HasSubstr("line 4: byte 0xe5"));
}

TEST(Encoding, Utf8MayStraddleTheBlocksItIsCheckedIn) {
  for (const char* shift : {"", "x", "xx"}) {
    std::string text = "a,b\n1,"s + shift;
    while (text.size() < 1'100'000) text += "表";
    EXPECT_EQ(read(text).layout.encoding, "utf-8");
  }
}

TEST(Encoding, FollowsTheOption) {
  EXPECT_EQ(read("a,b\n\xb1\xb1,1\n", {.encoding = "cp1252"}).labels(0), Strings{"±±"});
  EXPECT_EQ(read("a,b\n\xc5\xae,1\n", {.encoding = "GBK"}).labels(0), Strings{"女"});
  EXPECT_THAT(read_error("a,b\ncaf\xe9,1\n", {.encoding = "utf8"}), HasSubstr("line 2"));
  EXPECT_THAT(read_error("a", {.encoding = "klingon"}), HasSubstr("--encoding"));
  EXPECT_THAT(read_error("a", {.encoding = "utf-8//ignore"}), HasSubstr("--encoding"));
}

}  // namespace
}  // namespace sprat::test
