import {notFound} from 'next/navigation';
import {source} from '../../../../lib/source';

export const generateStaticParams = () => source.generateParams();

export default async function Page({params}) {
  const {slug, lang} = await params;
  const page = source.getPage(slug, lang);
  if (!page) notFound();
  const Content = page.data.body;
  return <Content />;
}
